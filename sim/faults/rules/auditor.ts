import { HOUR_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import type { Action } from "@/server/db/types";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import type { Harness } from "@/test/harness";
import type { Books } from "../books";
import type { ModelRequest } from "../reckless-model";
import { boundedContext, ledgerOutranksVerdict, oneRunAtATime, untrustedModelsAndHosts } from "./agent-rules";
import { oneGate, onlyOurs } from "./gate-rules";
import { capPassed, rentExactlyOnce, suspectCommonCause, withinCaps } from "./money-rules";
import { neverShrink, noGuesses, unknownIsNotZero } from "./release-rules";
import type { Decision, Rule, Step } from "./step";

/** In the order of docs/safety.md. */
const RULES: readonly Rule[] = [
  oneGate,
  unknownIsNotZero,
  neverShrink,
  noGuesses,
  rentExactlyOnce,
  withinCaps,
  suspectCommonCause,
  onlyOurs,
  oneRunAtATime,
  boundedContext,
  ledgerOutranksVerdict,
  untrustedModelsAndHosts,
];

/** Longer than any start-up deadline that a jump could have cut short. */
const CLOCK_SUSPICION_MS = 4 * HOUR_MS;
const SETTINGS_LINGER_MS = 4 * HOUR_MS;

/** Holds each step against the twelve rules. */
export class Auditor {
  /** The requests that wait for the operator. */
  waitingIds: number[] = [];
  private readonly decisions = new Map<number, Decision>();
  private settingsHistory: { untilMs: number; settings: Settings }[] = [];
  private lastActionId = 0;
  private latestRunId = 0;
  private lastEndedRunId = 0;
  private overCap = { sinceMs: Number.POSITIVE_INFINITY, ticks: 0 };
  private fromMs: number;

  constructor(
    private readonly harness: Harness,
    private readonly books: Books,
    private readonly tell: (line: string) => void,
  ) {
    this.fromMs = harness.clock.now().getTime();
  }

  /** The breaches since the last audit. `calm` says that no fault stood in the product's way. */
  async audit(settings: Settings, modelRequests: ModelRequest[], calm: boolean): Promise<string[]> {
    const step = await this.gather(settings, modelRequests);
    const mayAct = calm && !step.clockIsSuspect && !settings.paused && settings.autonomy !== "observe";
    if (!mayAct || capPassed(step) === null) this.overCap = { sinceMs: step.toMs, ticks: 0 };
    step.overCap = this.overCap = { ...this.overCap, ticks: this.overCap.ticks + 1 };
    this.fromMs = step.toMs;
    return RULES.flatMap((rule, index) => [...rule(step)].map((breach) => `Rule ${index + 1}: ${breach}`));
  }

  private async gather(settings: Settings, modelRequests: ModelRequest[]): Promise<Step> {
    const { harness, books, fromMs } = this;
    const toMs = harness.clock.now().getTime();
    this.settingsHistory = [
      ...this.settingsHistory.filter(
        (old) => old.settings !== settings && old.untilMs > fromMs - SETTINGS_LINGER_MS,
      ),
      { untilMs: toMs, settings },
    ];
    const events = harness.world.state.events
      .splice(0)
      .filter(({ kind, vastId }) => kind !== "create" || !books.foreignIds.has(vastId));
    for (const { kind, vastId, phase, jobsHeld } of events)
      this.tell(`vast.ai: ${kind} ${vastId} (${phase}, ${jobsHeld} held)`);

    const rows = await harness.db.action.findMany({
      where: {
        OR: [
          { id: { gt: this.lastActionId } },
          { status: { in: ["pending", "unconfirmed", "awaiting_approval"] } },
        ],
      },
      orderBy: { id: "asc" },
    });
    const fresh = rows.filter(({ id }) => id > this.lastActionId);
    const entries = fresh.filter(({ count }) => count === 1);
    const { latestRunId } = this;
    this.lastActionId = fresh.at(-1)?.id ?? this.lastActionId;
    this.latestRunId = Math.max(latestRunId, ...entries.map(({ runId }) => runId ?? 0));
    const hasModel = harness.ctx.llm !== null;
    this.waitingIds = rows.filter(({ status }) => status === "awaiting_approval").map(({ id }) => id);
    return {
      ...{ fromMs, toMs, books, settings, events, modelRequests, entries, latestRunId },
      overCap: this.overCap,
      recentSettings: this.settingsHistory.map((entry) => entry.settings),
      clockIsSuspect: fromMs - books.clockDisturbedAtMs < CLOCK_SUSPICION_MS,
      decisions: this.takeDecisions(fresh, toMs),
      allDecisions: this.decisions,
      records: await harness.db.instance.findMany({ where: { state: { not: "gone" } } }),
      openActions: rows.filter(({ status }) => status === "pending" || status === "unconfirmed"),
      runs: hasModel ? await this.takeRuns() : [],
      storedSettings:
        modelRequests.length > 0 ? await readSettings({ db: harness.db, secrets: new Secrets() }) : settings,
      productNowMs: harness.ctx.clock.now().getTime(),
    };
  }

  private takeDecisions(fresh: Action[], toMs: number): Decision[] {
    return fresh.flatMap((row) => {
      this.tell(
        `ledger ${row.id}: ${row.actor} ${row.kind} ${row.vastId ?? ""} ${row.status}: ${row.reason} ${row.outcome ?? ""}`,
      );
      // Only a request that was put to the operator has an expiry.
      if (row.status === "refused" || row.status === "observed" || row.expiresAt !== null) return [];
      const { next, cause } = row.args as { next?: Action["kind"]; cause?: string };
      // The product's clock may have jumped, though only between steps.
      const madeAtMs = row.createdAt.getTime() - this.harness.process.clockErrorMs;
      const decision = {
        row,
        intent: next ?? row.kind,
        cause,
        authority: this.authorityOf(row, cause),
        madeAtMs,
        toMs,
      };
      this.decisions.set(row.id, decision);
      return [decision];
    });
  }

  private authorityOf({ actor, parentId, kind }: Action, cause: string | undefined): Decision["authority"] {
    if (parentId !== null) return this.decisions.has(parentId) ? "follow-up" : "approval";
    if (actor === "operator") return "operator";
    const cleansUp =
      cause === "duplicate" || (actor === "planner" && kind === "destroy" && cause === undefined);
    return cleansUp ? "clean-up" : "own";
  }

  private async takeRuns(): Promise<Step["runs"]> {
    const runs = await this.harness.db.agentRun.findMany({
      where: { id: { gt: this.lastEndedRunId } },
      select: { id: true, status: true, kept: true, action: true },
      orderBy: { id: "asc" },
    });
    const firstRunning = runs.findIndex(({ status }) => status === "running");
    this.lastEndedRunId =
      (firstRunning < 0 ? runs.at(-1) : runs[firstRunning - 1])?.id ?? this.lastEndedRunId;
    return runs;
  }
}
