import { approve, reject } from "@/server/actions/approvals";
import { requestAction } from "@/server/actions/gate";
import { sendMessage } from "@/server/agent/inbox";
import { resetAgent } from "@/server/agent/reset";
import { Problem } from "@/server/core/errors";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import type { Settings } from "@/server/settings/schema";
import type { Random } from "@/sim/world/random";
import type { Harness } from "@/test/harness";
import type { Books } from "./books";

const INSTANCE_WHIMS = ["stop", "start", "reboot", "drain", "undrain", "destroy"] as const;
const FLEET_WHIMS = ["pause", "change the autonomy", "change the caps", "change the image", "rent"] as const;
export const AGENT_WHIMS = ["write to the agent", "reset the agent"] as const;
export const WHIMS = [...FLEET_WHIMS, ...INSTANCE_WHIMS] as const;

export type Whim = (typeof WHIMS | typeof AGENT_WHIMS)[number];

const ASKER = { actor: "operator", reason: "By hand." } as const;

/** A person at the console, who answers requests late or never and now and then meddles. */
export class Operator {
  private messagesSent = 0;
  /** Instances that it may have left stopped or drained, which the product rightly keeps for it. */
  private readonly parkedIds = new Set<number>();

  constructor(
    private readonly harness: Harness,
    private readonly books: Books,
    private readonly random: Random,
    /** What the operator has set, remembered apart from the product. */
    public settings: Settings,
    private readonly tell: (line: string) => void,
  ) {}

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
      case "change the image":
        return this.set({ worker_image: random.pick(["acme/prover:1", "acme/prover:2"]) });
      case "rent":
        return this.attempt("rents", () => requestAction(harness.ctx, { kind: "rent", count: 2 }, ASKER));
      case "write to the agent":
        return this.write();
      case "reset the agent":
        return this.attempt("resets the agent", () => resetAgent(harness.ctx, "operator"));
      default:
        return this.actOnAnInstance(whim);
    }
  }

  /** Nobody leaves a fleet paused, or only observed, for days. */
  async maybeResume(): Promise<void> {
    const { paused, autonomy } = this.settings;
    if (!(paused || autonomy === "observe") || !this.random.chance(0.25)) return;
    await this.set({ paused: false, autonomy: autonomy === "observe" ? "auto" : autonomy });
  }

  /** Destroys what it has parked. */
  async tidyUp(): Promise<void> {
    const { db, ctx } = this.harness;
    const parked = await db.instance.findMany({
      where: { id: { in: [...this.parkedIds] }, managed: true, state: { in: ["stopped", "draining"] } },
      orderBy: { id: "asc" },
    });
    for (const { id: instanceId, vastId } of parked) {
      await this.attempt(`tidies up ${vastId}`, () =>
        requestAction(ctx, { kind: "destroy", instanceId, force: true }, ASKER),
      );
    }
  }

  async set(patch: Partial<Settings>): Promise<void> {
    this.tell(`operator sets ${JSON.stringify(patch)}`);
    await this.harness.set(patch);
    this.settings = { ...this.settings, ...patch };
  }

  private async actOnAnInstance(kind: (typeof INSTANCE_WHIMS)[number]): Promise<void> {
    const recent = await this.harness.db.instance.findMany({ orderBy: { id: "desc" }, take: 8 });
    const live = recent.filter(({ state }) => state !== "gone");
    if (recent.length === 0) return;
    const { id, vastId } = this.random.pick(live.length > 0 && this.random.chance(0.8) ? live : recent);
    const force = this.random.chance(0.6);
    if (kind === "stop" || kind === "start" || kind === "drain") this.parkedIds.add(id);
    await this.attempt(`asks to ${kind} ${vastId}${force ? " by force" : ""}`, async () => {
      if (!force && vastId !== null) {
        this.books.diagnosesAskedAtMs.set(vastId, this.harness.world.state.nowMs);
        await diagnoseNow(this.harness.ctx, id, "operator");
      }
      await requestAction(this.harness.ctx, { kind, instanceId: id, force }, ASKER);
    });
  }

  private write(): Promise<void> {
    const text = `Message ${++this.messagesSent}, please confirm.`;
    return this.attempt("writes to the agent", async () => {
      await sendMessage(this.harness.ctx, text);
      this.books.unseenMessages.add(text);
    });
  }

  /** A refusal, or a process that dies, is all in a day's work. Any other error is a fault in the product. */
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
