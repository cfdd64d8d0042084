import { agentDueAt } from "@/server/agent/due";
import { runAgent } from "@/server/agent/run";
import type { Context, Core } from "@/server/context";
import { after, type Clock, SECOND_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import { databasePacer } from "@/server/db/pace";
import { createDemandSource } from "@/server/demand/source";
import type { DemandSource } from "@/server/demand/types";
import { dueDiagnoses, runDiagnosis } from "@/server/diagnosis/diagnose";
import { dueActions, performAction } from "@/server/jobs/perform";
import { reconcile } from "@/server/jobs/reconcile";
import { createLlmClient } from "@/server/llm/client";
import { createVastClient } from "@/server/vast/client";
import { createMemorySsh } from "@/sim/hosts/memory-ssh";
import { Random } from "@/sim/world/random";
import type { World } from "@/sim/world/world";
import type { VirtualClock } from "./clock";
import { Life } from "./life";
import { type Network, ORIGINS } from "./network";

export const VAST_API_KEY = "simulated-vast-key";

export interface Surroundings {
  seed: number;
  /** The database and the installation that all processes share. */
  core: Core;
  clock: VirtualClock;
  world: World;
  network: Network;
  demand: DemandSource | undefined;
  hasModel: boolean;
}

/** Work that stays due after this many rounds is left for later, as the runner's pause between looks would. */
const MAX_ROUNDS = 8;

/** One Fleetwarden process: the real clients and jobs, driven by hand in place of the runner's timers. */
export class SimulatedProcess {
  readonly ctx: Context;
  readonly life: Life;
  /** How far this process's clock is ahead of the world's. */
  clockErrorMs = 0;
  /** When it next has an action or a diagnosis to do, by its own clock. */
  private nextDueMs = Number.NEGATIVE_INFINITY;

  constructor(surroundings: Surroundings, processId: string) {
    this.life = new Life(surroundings.clock);
    this.ctx = this.buildContext(surroundings, processId);
  }

  /** One reconcile, and then all that is due. */
  async tick(): Promise<void> {
    await this.unlessKilled(reconcile(this.ctx));
    this.nextDueMs = Number.NEGATIVE_INFINITY;
    await this.work();
  }

  async work(): Promise<void> {
    await this.unlessKilled(this.doDueWork());
    if (!this.ctx.llm) return;
    await this.unlessKilled(this.runAgentIfDue());
  }

  /** Does actions and diagnoses at their due times, up to a moment on the world's clock. */
  async workUntil(worldMs: number): Promise<void> {
    while (!this.life.dead && this.nextDueMs < worldMs + this.clockErrorMs) {
      const waitMs = this.nextDueMs - this.ctx.clock.now().getTime();
      if (waitMs > 0) await this.unlessKilled(this.ctx.clock.sleep(waitMs));
      await this.unlessKilled(this.doDueWork());
      if (this.ctx.clock.now().getTime() >= worldMs + this.clockErrorMs) return;
    }
  }

  private async doDueWork(): Promise<void> {
    const { ctx } = this;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      this.nextDueMs = Number.POSITIVE_INFINITY;
      const jobs = [
        ...(await dueActions(ctx)).map(({ id, dueAt }) => ({
          dueAt,
          run: () => performAction(ctx, id, "embedded"),
        })),
        ...(await dueDiagnoses(ctx)).map(({ id, dueAt }) => ({
          dueAt,
          run: () => runDiagnosis(ctx, id, "embedded"),
        })),
      ];
      const now = ctx.clock.now();
      const due = jobs.filter((job) => job.dueAt <= now);
      if (due.length === 0) {
        this.nextDueMs = Math.min(this.nextDueMs, ...jobs.map((job) => job.dueAt.getTime()));
        return;
      }
      await allOf(due.map((job) => job.run()));
    }
    this.nextDueMs = ctx.clock.now().getTime() + SECOND_MS;
  }

  private async runAgentIfDue(): Promise<void> {
    const dueAt = await agentDueAt(this.ctx);
    if (dueAt === null || dueAt > this.ctx.clock.now()) return;
    await runAgent(this.ctx, "embedded");
    await this.doDueWork();
  }

  private async unlessKilled(work: Promise<unknown>): Promise<void> {
    try {
      await work;
    } catch (error) {
      if (!this.life.dead) throw error;
    }
  }

  private buildContext(
    { seed, core, clock: worldClock, world, network, demand, hasModel }: Surroundings,
    processId: string,
  ): Context {
    const { life } = this;
    const db = life.connect(core.db);
    const clock: Clock = {
      now: () => after(worldClock.now(), this.clockErrorMs),
      sleep: (ms, signal) => life.sleep(ms, signal),
    };
    const fetcher: typeof fetch = (input, init) => life.call(() => network.fetch(input, init));
    const random = new Random(seed, processId).next;
    const secrets = new Secrets();
    const signals = {
      nudge: (job: string): void => {
        if (job === "action" || job === "diagnosis") this.nextDueMs = Number.NEGATIVE_INFINITY;
      },
      changed: (): void => {},
    };
    const pacer = databasePacer({ db, clock });
    const model = {
      baseUrl: `${ORIGINS.model}/v1`,
      apiKey: null,
      model: "simulated",
      fetch: fetcher,
      clock,
      random,
    };
    return {
      ...core,
      ...{ db, clock, random, secrets, signals, processId, fetch: fetcher, shutdown: life.signal },
      vast: createVastClient({
        url: ORIGINS.vast,
        apiKey: VAST_API_KEY,
        fetch: fetcher,
        clock,
        pacer,
        secrets,
      }),
      demand: demand
        ? holdingTime(demand, worldClock)
        : createDemandSource({ demandUrl: ORIGINS.demand }, { fetch: fetcher }),
      llm: hasModel ? createLlmClient(model) : null,
      ssh: createMemorySsh(({ port }) => world.conditionOf(port)),
    };
  }
}

/** Waits for every job, so that none is left running behind a failure. */
async function allOf(jobs: Promise<unknown>[]): Promise<void> {
  const failure = (await Promise.allSettled(jobs)).find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}

/** A source on a real server answers in real time, during which virtual time must not run on. */
function holdingTime(source: DemandSource, clock: VirtualClock): DemandSource {
  const { cordon } = source;
  return {
    ...source,
    read: (...args) => clock.during(() => source.read(...args)),
    cordon: cordon && ((...args) => clock.during(() => cordon.apply(source, args))),
  };
}
