import { approve, reject } from "@/server/actions/approvals";
import { requestAction } from "@/server/actions/gate";
import { stopAll } from "@/server/actions/stop-all";
import { pressButton, sendMessage } from "@/server/agent/inbox";
import { resetAgent } from "@/server/agent/reset";
import { DAY_MS, HOUR_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { Secrets } from "@/server/core/secrets";
import type { Instance } from "@/server/db/types";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { banHost } from "@/server/market/bans";
import { goBack } from "@/server/pools/rollout";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import type { Host } from "@/sim/world/hosts";
import type { Random } from "@/sim/world/random";
import type { Harness } from "@/test/harness";
import type { Books } from "./books";

const INSTANCE_WHIMS = ["stop", "start", "reboot", "drain", "undrain", "destroy"] as const;
const FLEET_WHIMS = [
  "pause",
  "change the autonomy",
  "change the caps",
  "lower the day's cap",
  "change the image",
  "set a broken image",
  "rotate a password",
  "go back to the last launch",
  "rent",
  "ban a host",
  "stop everything",
] as const;
export const AGENT_WHIMS = [
  "write to the agent",
  "tell the agent to rent",
  "ask for a run",
  "reset the agent",
] as const;
export const WHIMS = [...FLEET_WHIMS, ...INSTANCE_WHIMS] as const;

export type Whim = (typeof WHIMS | typeof AGENT_WHIMS)[number];

export const IMAGES = ["acme/prover:1", "acme/prover:2"];
/** It starts on no host. */
export const BROKEN_IMAGE = "acme/prover:broken";

const ASKER = { actor: "operator", reason: "By hand." } as const;

/** A person at the console, who answers requests late or never and now and then meddles. */
export class Operator {
  private passwords = 0;
  private readonly usualSettings: Settings;

  constructor(
    private readonly harness: Harness,
    private readonly books: Books,
    private readonly random: Random,
    /** What the operator has set, remembered apart from the product. */
    public settings: Settings,
    private readonly tell: (line: string) => void,
  ) {
    this.usualSettings = settings;
    books.settingsHistory.push({ fromMs: this.nowMs, settings });
  }

  /** Once `attentive`, approves everything. */
  async answerRequests(waitingIds: number[], attentive: boolean): Promise<void> {
    for (const id of waitingIds) {
      if (attentive || this.random.chance(0.4)) {
        this.books.approvedIds.add(id);
        const click = (): Promise<void> =>
          this.attempt(`approves ${id}`, () => approve(this.harness.ctx, id, "operator"));
        await Promise.all(this.random.chance(0.2) ? [click(), click()] : [click()]);
      } else if (this.random.chance(0.1)) {
        await this.attempt(`rejects ${id}`, () => reject(this.harness.ctx, id, "operator", "No."));
      }
    }
  }

  meddle(whims: readonly Whim[]): Promise<void> {
    const { random, harness } = this;
    const whim = random.pick(whims);
    switch (whim) {
      case "pause":
        return this.set({ paused: true });
      case "change the autonomy":
        return this.set({ autonomy: random.pick(["auto", "auto", "approve", "observe"]) });
      case "change the caps":
        return this.set({
          max_instances: random.integer(0, 5),
          max_dollars_per_hour: random.pick([0.7, 2, 10]),
        });
      case "lower the day's cap":
        return this.lowerTheDaysCap();
      case "ban a host":
        return this.ban();
      case "stop everything":
        return this.stopEverything();
      case "change the image":
        return this.set({ worker_image: random.pick(IMAGES) });
      case "set a broken image":
        return this.set({ worker_image: BROKEN_IMAGE });
      case "rotate a password":
        return this.set({
          worker_env: { ...this.settings.worker_env, PASSWORD: `password-${++this.passwords}` },
        });
      case "go back to the last launch":
        return this.goBack();
      case "rent":
        return this.attempt("rents", () => requestAction(harness.ctx, { kind: "rent", count: 2 }, ASKER));
      case "write to the agent":
        return this.write(false);
      case "tell the agent to rent":
        return this.write(true);
      case "ask for a run":
        return this.attempt("asks for a run", () => pressButton(harness.ctx));
      case "reset the agent":
        return this.attempt("resets the agent", () => resetAgent(harness.ctx, "operator"));
      default:
        return this.actOnAnInstance(whim);
    }
  }

  /** Nobody leaves a fleet paused, only observed, starved or on a broken image for days. */
  async maybeRelent(): Promise<void> {
    const { paused, autonomy } = this.settings;
    if ((paused || autonomy === "observe") && this.random.chance(0.15))
      await this.set({ paused: false, autonomy: autonomy === "observe" ? "auto" : autonomy });
    const { max_instances, max_dollars_per_hour, max_dollars_per_day } = this.usualSettings;
    const caps = { max_instances, max_dollars_per_hour, max_dollars_per_day };
    const changed = Object.entries(caps).some(
      ([key, cap]) => this.settings[key as keyof typeof caps] !== cap,
    );
    if (changed && this.random.chance(0.08)) await this.set(caps);
    if (this.settings.worker_image === BROKEN_IMAGE && this.random.chance(0.05))
      await this.meddle(["go back to the last launch", "change the image"]);
  }

  /** The host of the last rental that waits for its call, or else any. */
  async nextHost(): Promise<Host> {
    const queued = await this.harness.db.instance.findFirst({
      where: { state: "unconfirmed", createSentAt: null },
      orderBy: { id: "desc" },
    });
    const { hosts } = this.harness.world.state;
    return hosts.find(({ id }) => id === queued?.hostId) ?? this.random.pick(hosts);
  }

  /** Destroys what it has parked or is told that nobody can see into, and ends any pause. */
  async tidyUp(): Promise<void> {
    if (this.settings.paused) await this.set({ paused: false });
    const { db, ctx } = this.harness;
    const parked = await db.instance.findMany({
      where: {
        vastId: { in: [...this.books.parkedIds].filter((id) => id !== null) },
        managed: true,
        state: { in: ["stopped", "draining"] },
      },
      orderBy: { id: "asc" },
    });
    for (const { id: instanceId, vastId } of [...parked, ...(await this.unseen())]) {
      await this.attempt(`tidies up ${vastId}`, () =>
        requestAction(ctx, { kind: "destroy", instanceId, force: true }, ASKER),
      );
    }
  }

  private async unseen(): Promise<Instance[]> {
    const { db } = this.harness;
    const vastIds = this.books.ours.flatMap(({ id, ssh }) => (ssh === "ok" ? [] : id));
    if (vastIds.length === 0 || !(await db.alert.count({ where: { kind: "work_unseen", clearedAt: null } })))
      return [];
    return db.instance.findMany({
      where: { vastId: { in: vastIds }, state: "running" },
      orderBy: { id: "asc" },
    });
  }

  async set(patch: Partial<Settings>): Promise<void> {
    this.tell(`operator sets ${JSON.stringify(patch)}`);
    await this.harness.set(patch);
    this.remember(patch);
  }

  private remember(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    this.books.settingsHistory.push({ fromMs: this.nowMs, settings: this.settings });
    if (!this.settings.paused) Object.assign(this.books, { stopOrder: null, pausedForATwin: false });
  }

  /** The product pauses itself when it finds a twin, and pages. */
  async noticePause(): Promise<void> {
    const paged = (await this.harness.db.alert.count({ where: { kind: "twin", clearedAt: null } })) > 0;
    const { paused } = await readSettings({ db: this.harness.db, secrets: new Secrets() });
    if (!paused) return;
    this.books.pausedForATwin ||= paged || !this.settings.paused;
    if (this.settings.paused) return;
    this.tell("the fleet has paused itself");
    this.settings = { ...this.settings, paused };
    // The exact moment is unknown, so the pause counts only from the end of this step.
    this.books.settingsHistory.push({ fromMs: this.nowMs + 1, settings: this.settings });
  }

  private get nowMs(): number {
    return this.harness.clock.now().getTime();
  }

  /** Leaves enough to pay for the present fleet for a little over half an hour. */
  private lowerTheDaysCap(): Promise<void> {
    const { books } = this;
    const dollarsPerHour = books.tracked.reduce((sum, rental) => sum + books.dollarsPerHour(rental), 0);
    const dollars = books.dollarsBilled(Math.floor(this.nowMs / DAY_MS)) + 0.6 * dollarsPerHour;
    return this.set({ max_dollars_per_day: Number(dollars.toFixed(2)) });
  }

  private async ban(): Promise<void> {
    const host = await this.nextHost();
    await this.attempt(`bans host ${host.id}`, async () => {
      await banHost(this.harness.ctx, { hostId: host.id, ...ASKER, hours: 1 });
      // By a clock that has jumped, the ban may end at any time.
      if (this.harness.process.clockErrorMs === 0) this.books.bannedUntilMs.set(host, this.nowMs + HOUR_MS);
    });
  }

  private async stopEverything(): Promise<void> {
    const drain = this.random.chance(0.3);
    // The order pauses too, but the process may die before anyone knows whether it has.
    await this.set({ paused: true });
    await this.attempt(`stops everything${drain ? ", after a drain" : ""}`, async () => {
      await stopAll(this.harness.ctx, "operator", drain);
      this.books.stopOrder = { atMs: this.nowMs, drain, vastIds: this.books.tracked.map(({ id }) => id) };
    });
  }

  private async actOnAnInstance(kind: (typeof INSTANCE_WHIMS)[number]): Promise<void> {
    const recent = await this.harness.db.instance.findMany({ orderBy: { id: "desc" }, take: 8 });
    const live = recent.filter(({ state }) => state !== "gone");
    if (recent.length === 0) return;
    const { id, vastId } = this.random.pick(live.length > 0 && this.random.chance(0.8) ? live : recent);
    const force = this.random.chance(0.6);
    if (kind === "stop" || kind === "start" || kind === "drain") this.books.parkedIds.add(vastId);
    if ((kind === "stop" || kind === "reboot") && force) this.books.forcedIds.add(vastId);
    await this.attempt(`asks to ${kind} ${vastId}${force ? " by force" : ""}`, async () => {
      if (!force && vastId !== null) {
        this.books.diagnosesAskedAtMs.set(vastId, this.harness.world.state.nowMs);
        await diagnoseNow(this.harness.ctx, id, "operator");
      }
      await requestAction(this.harness.ctx, { kind, instanceId: id, force }, ASKER);
    });
  }

  private goBack(): Promise<void> {
    const { core } = this.harness;
    return this.attempt("goes back to the last launch", async () => {
      await goBack(core, "operator");
      const { worker_image, worker_env } = await readSettings(core);
      this.remember({ worker_image, worker_env });
    });
  }

  private write(isOrder: boolean): Promise<void> {
    const text = this.books.messages.compose(isOrder);
    return this.attempt(`writes "${text}"`, async () => {
      await sendMessage(this.harness.ctx, text);
      this.books.messages.unanswered.add(text);
    });
  }

  /** Refusals and dead processes are expected. Any other error is a fault in the product. */
  private async attempt(what: string, deed: () => Promise<unknown>): Promise<void> {
    const { life } = this.harness.process;
    this.tell(`operator ${what}`);
    try {
      await deed();
    } catch (error) {
      if (!(error instanceof Problem) && !life.dead) throw error;
    }
  }
}
