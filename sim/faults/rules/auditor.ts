import { HOUR_MS, SECOND_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import { NOT_GONE } from "@/server/db/instance-state";
import type { Action } from "@/server/db/types";
import { readSpend } from "@/server/money/costs";
import { planFact } from "@/server/pools/stored-plan";
import { readSettings } from "@/server/settings/read";
import type { Harness } from "@/test/harness";
import type { Books } from "../books";
import type { ModelRequest } from "../messages";
import { type FaultName, isHindrance } from "../weather/catalogue";
import { boundedContext, ledgerOutranksVerdict, oneRunAtATime, untrustedModelsAndHosts } from "./agent-rules";
import { outbidIsNoFailure } from "./bid-rules";
import { blameWhereItBelongs } from "./blame-rules";
import { moneyStops } from "./cap-rules";
import { oneGate, onlyOurs } from "./gate-rules";
import { nothingIdles } from "./idle-rules";
import { followsTheLaunch } from "./launch-rules";
import { losesNoMessage } from "./message-rules";
import { capPassed, rentExactlyOnce, suspectCommonCause, withinCaps } from "./money-rules";
import { Patience } from "./patience";
import { poolsShare } from "./pool-rules";
import { neverShrink, noGuesses, unknownIsNotZero } from "./release-rules";
import { judgedAgain, repeatsNoBadGuess, triesAnotherOffer } from "./send-rules";
import { type Decision, inEachPool, type Rule, type Step } from "./step";
import { protectsStorage } from "./storage-rules";
import { noticesATwin } from "./twin-rules";
import { endsUnattended } from "./unattended-rules";

/** All that is checked, by the heading under which a breach is reported. The rules of docs/safety.md come first. */
const CHECKS: [heading: string, Rule][] = [
  ["One gate", oneGate],
  ["Unknown is not zero", inEachPool(unknownIsNotZero)],
  ["Waiting work is never answered by shrinking", inEachPool(neverShrink)],
  ["No guesses", inEachPool(noGuesses)],
  ["Rent exactly once", rentExactlyOnce],
  ["Caps count everything of ours that may bill", withinCaps],
  ["Suspect a common cause", inEachPool(suspectCommonCause)],
  ["Only ours", onlyOurs],
  ["One run at a time", oneRunAtATime],
  ["The context is bounded", boundedContext],
  ["The ledger outranks the verdict", ledgerOutranksVerdict],
  ["Models and hosts are untrusted", untrustedModelsAndHosts],
  ["Sending", inEachPool(judgedAgain)],
  ["Sending", inEachPool(repeatsNoBadGuess)],
  ["Sending", triesAnotherOffer],
  ["Money", moneyStops],
  ["Idling", inEachPool(nothingIdles)],
  ["Blame", inEachPool(blameWhereItBelongs)],
  ["Twin", noticesATwin],
  ["Unattended", endsUnattended],
  ["Pools", inEachPool(poolsShare)],
  ["Launch", inEachPool(followsTheLaunch)],
  ["Bids", inEachPool(outbidIsNoFailure)],
  ["Messages", losesNoMessage],
  ["Storage", protectsStorage],
];

/** What stood in the product's way during a step. */
export interface Conditions {
  faults: FaultName[];
  undisturbed: boolean;
}

/** Longer than any start-up deadline that a jump could have cut short. */
const CLOCK_SUSPICION_MS = 4 * HOUR_MS;
const SETTINGS_LINGER_MS = 4 * HOUR_MS;

/** Holds each step against the twelve rules, and against what the product promises besides. */
export class Auditor {
  /** The requests that wait for the operator. */
  waitingIds: number[] = [];
  private readonly decisions = new Map<number, Decision>();
  private readonly sentIds = new Set<number>();
  private readonly seenReadyIds = new Set<number | null>();
  private readonly patience = new Patience();
  private records: Step["records"] = [];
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

  /** The breaches since the last audit. */
  async audit(modelRequests: ModelRequest[], conditions: Conditions): Promise<string[]> {
    const step = await this.gather(modelRequests, conditions);
    const { tick_seconds, autonomy } = step.settings;
    this.patience.beginStep(Math.min(step.toMs - step.fromMs, (2 * tick_seconds + 120) * SECOND_MS));
    const mayAct =
      step.isOnlyFault("a price triples") && autonomy !== "observe" && !this.books.pausedForATwin;
    if (!mayAct || capPassed(step) === null) this.overCap = { sinceMs: step.toMs, ticks: 0 };
    step.overCap = this.overCap = { ...this.overCap, ticks: this.overCap.ticks + 1 };
    this.fromMs = step.toMs;
    return CHECKS.flatMap(([heading, rule]) => [...rule(step)].map((breach) => `${heading}: ${breach}`));
  }

  private async gather(modelRequests: ModelRequest[], { faults, undisturbed }: Conditions): Promise<Step> {
    const { harness, books, fromMs } = this;
    const toMs = harness.clock.now().getTime();
    const settings = books.settingsAt(toMs);
    const lately = books.settingsHistory.filter((each) => each.fromMs > fromMs - SETTINGS_LINGER_MS);
    const clockIsSuspect = fromMs - books.clockDisturbedAtMs < CLOCK_SUSPICION_MS;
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
    const productNowMs = harness.ctx.clock.now().getTime();
    const decisions = this.takeDecisions(fresh, toMs);
    const recordsBefore = this.records;
    this.records = await harness.db.instance.findMany({ where: { state: NOT_GONE } });
    for (const { vastId, firstReadyAt } of this.records) if (firstReadyAt) this.seenReadyIds.add(vastId);
    const bans = await harness.db.ban.findMany();
    const shrinksForACap = decisions.some(({ cause }) => cause === "cap");
    const core = { db: harness.db, clock: harness.ctx.clock };
    return {
      ...{ undisturbed, hasModel, clockIsSuspect, decisions, productNowMs, world: harness.world },
      unhindered: undisturbed && !faults.some(isHindrance),
      isOnlyFault: (...names) =>
        undisturbed && !clockIsSuspect && faults.every((name) => names.includes(name)),
      hasLasted: (condition, minutes) => this.patience.hasLasted(condition, minutes),
      firstSends: this.takeFirstSends(undisturbed && !clockIsSuspect),
      selfDestroyed: await this.takeSelfDestroyed(recordsBefore),
      goneRecords: shrinksForACap ? await this.readGoneRecords(fromMs) : [],
      alerts: await harness.db.alert.findMany({
        where: { clearedAt: null },
        select: { kind: true, pool: true },
      }),
      waitsForApproval: this.waitingIds.length > 0,
      waitingMessages: books.messages.unanswered.size > 0 ? await this.readWaitingMessages() : [],
      planLagMs: harness.processes.length > 1 && !clockIsSuspect ? await this.readPlanLag() : 0,
      bans: bans.filter(
        ({ createdAt, expiresAt }) =>
          expiresAt.getTime() > Math.max(productNowMs, createdAt.getTime() + HOUR_MS),
      ),
      dollarsCountedToday: shrinksForACap ? (await readSpend(core)).todayDollars : 0,
      ...{ fromMs, toMs, books, settings, events, modelRequests, entries, latestRunId },
      overCap: this.overCap,
      recentSettings: [books.settingsAt(fromMs - SETTINGS_LINGER_MS), ...lately.map((each) => each.settings)],
      allDecisions: this.decisions,
      records: this.records,
      seenReadyIds: this.seenReadyIds,
      openActions: rows.filter(({ status }) => status === "pending" || status === "unconfirmed"),
      runs: hasModel ? await this.takeRuns() : [],
      storedSettings:
        modelRequests.length > 0 ? await readSettings({ db: harness.db, secrets: new Secrets() }) : settings,
    };
  }

  private readGoneRecords(fromMs: number): Promise<Step["records"]> {
    const stateSince = { gte: new Date(fromMs + this.harness.process.clockErrorMs) };
    return this.harness.db.instance.findMany({ where: { state: "gone", stateSince } });
  }

  private async readWaitingMessages(): Promise<string[]> {
    const waiting = await this.harness.db.trigger.findMany({ where: { kind: "message", runId: null } });
    return waiting.map(({ detail }) => detail);
  }

  private async readPlanLag(): Promise<number> {
    const { core, processes } = this.harness;
    const plan = await planFact.read(core);
    const tickAtMs = Math.max(...processes.map(({ lastTickAtMs }) => lastTickAtMs));
    return plan && !processes.some(({ life }) => life.dead) ? tickAtMs - plan.atMs : 0;
  }

  /** After a crash the product may rightly take a call for a repeat, although the first never left. */
  private takeFirstSends(trusted: boolean): Step["firstSends"] {
    return this.books.sends.flatMap((send) => {
      const instanceId = this.records.find(({ label }) => label === send.label)?.id;
      const decision = [...this.decisions.values()].findLast(
        ({ row, madeAtMs }) =>
          madeAtMs <= send.atMs &&
          (send.route === "create"
            ? row.kind === "rent" && row.instanceId === instanceId
            : row.kind === send.route && row.vastId === send.id),
      );
      if (!decision || this.sentIds.has(decision.row.id)) return [];
      this.sentIds.add(decision.row.id);
      return trusted && this.books.crashedAtMs < decision.madeAtMs ? [{ send, decision }] : [];
    });
  }

  private async takeSelfDestroyed(recordsBefore: Step["records"]): Promise<Step["records"]> {
    const ids = recordsBefore
      .filter(
        ({ id, vastId }) =>
          this.books.find(vastId)?.destroyedItself && !this.records.some((each) => each.id === id),
      )
      .map(({ id }) => id);
    return ids.length > 0 ? this.harness.db.instance.findMany({ where: { id: { in: ids } } }) : [];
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
        settings: this.books.settingsAt(madeAtMs),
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
