import pLimit, { type LimitFunction } from "p-limit";
import type { Context } from "@/server/context";
import { after, type Clock, SECOND_MS } from "@/server/core/clock";
import { Secrets } from "@/server/core/secrets";
import type { Core } from "@/server/db/core";
import { databasePacer } from "@/server/db/pace";
import { createDemandSource } from "@/server/demand/source";
import type { DemandSource } from "@/server/demand/types";
import { QUEUES } from "@/server/jobs/queues";
import { reconcile } from "@/server/jobs/reconcile";
import { createLlmClient } from "@/server/llm/client";
import { createVastClient } from "@/server/providers/vast/client";
import { Random } from "@/sim/world/random";
import { hasWatch } from "@/sim/world/watch";
import type { World } from "@/sim/world/world";
import type { VirtualClock } from "./clock";
import { makeContacts, sshInto } from "./contact";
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
  /** How often reconcile runs while other jobs are in progress. If this is left out, it waits for them. */
  busyTickSeconds?: number;
}

/** Work that stays due after this many rounds is left for later, as the runner's pause between looks would. */
const MAX_ROUNDS = 8;

/** One Fleetwarden process: the real clients and jobs, driven by hand in place of the runner's timers. */
export class SimulatedProcess {
  readonly ctx: Context;
  readonly life: Life;
  /** How far this process's clock is ahead of the world's. */
  clockErrorMs = 0;
  /** How many times it has run reconcile to the end. */
  ticks = 0;
  /** When the last of those runs began, by its own clock. */
  lastTickAtMs = 0;
  private readonly world: World;
  private readonly busyTickSeconds: number | undefined;
  /** When it next has work to do, by its own clock. */
  private nextDueMs = Number.NEGATIVE_INFINITY;

  constructor(surroundings: Surroundings, processId: string) {
    this.life = new Life(surroundings.clock);
    this.world = surroundings.world;
    this.busyTickSeconds = surroundings.busyTickSeconds;
    this.ctx = this.buildContext(surroundings, processId);
  }

  /** Runs reconcile once, and then all the work that is due. */
  async tick(): Promise<void> {
    await this.reconcile();
    if (this.world.rentals.some(hasWatch)) await this.unlessKilled(makeContacts(this.ctx));
    await this.work();
  }

  work(): Promise<void> {
    return this.unlessKilled(this.doDueWork());
  }

  /** Does actions, diagnoses and agent runs at their due times, up to a moment on the world's clock. */
  async workUntil(worldMs: number): Promise<void> {
    const nowMs = (): number => this.ctx.clock.now().getTime();
    while (!this.life.dead && Math.max(this.nextDueMs, nowMs()) < worldMs + this.clockErrorMs) {
      if (this.nextDueMs > nowMs()) await this.unlessKilled(this.ctx.clock.sleep(this.nextDueMs - nowMs()));
      await this.work();
    }
  }

  private async reconcile(): Promise<void> {
    const atMs = this.ctx.clock.now().getTime();
    await this.unlessKilled(
      reconcile(this.ctx).then((ran) => {
        if (!ran) return;
        this.ticks++;
        this.lastTickAtMs = atMs;
      }),
    );
  }

  async tickUntil(end: AbortSignal): Promise<void> {
    while (this.busyTickSeconds !== undefined && !end.aborted && !this.life.dead) {
      await this.life.sleep(this.busyTickSeconds * SECOND_MS, end).catch(() => {});
      if (!end.aborted) await this.reconcile();
    }
  }

  private async doDueWork(): Promise<void> {
    const { ctx } = this;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const jobs = await this.waitingJobs();
      const due = jobs.filter((job) => job.dueAt <= ctx.clock.now());
      if (due.length === 0) {
        this.nextDueMs = Math.min(...jobs.map((job) => job.dueAt.getTime()));
        return;
      }
      const busy = new AbortController();
      const running = allOf(due.map((job) => job.run())).finally(() => busy.abort(null));
      await allOf([running, this.tickUntil(busy.signal)]);
    }
    this.nextDueMs = ctx.clock.now().getTime() + SECOND_MS;
  }

  private async waitingJobs(): Promise<{ dueAt: Date; run: () => Promise<unknown> }[]> {
    const jobs = [];
    for (const queue of Object.values(QUEUES)) {
      const lanes = new Map<string, LimitFunction>();
      for (const { id, dueAt, lane } of await queue.waiting(this.ctx)) {
        const limit = lanes.get(lane) ?? pLimit(queue.laneWidth);
        lanes.set(lane, limit);
        jobs.push({ dueAt, run: () => limit(() => queue.run(this.ctx, id, "embedded")) });
      }
    }
    return jobs;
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
        if (job in QUEUES) this.nextDueMs = Number.NEGATIVE_INFINITY;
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
      provider: createVastClient({
        url: ORIGINS.vast,
        apiKey: VAST_API_KEY,
        fetch: fetcher,
        clock,
        pacer,
        secrets,
      }),
      demand: demand
        ? holdingTime(demand, worldClock)
        : createDemandSource({ DEMAND_URL: ORIGINS.demand }, { fetch: fetcher }),
      llm: hasModel ? createLlmClient(model) : null,
      ssh: sshInto(world),
    };
  }
}

/** Waits for every job, so that none is left running behind a failure. */
async function allOf(jobs: Promise<unknown>[]): Promise<void> {
  const failure = (await Promise.allSettled(jobs)).find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}

/** Stops virtual time while a demand source on a real server answers. */
function holdingTime(source: DemandSource, clock: VirtualClock): DemandSource {
  const { cordon } = source;
  return {
    ...source,
    read: (...args) => clock.during(() => source.read(...args)),
    cordon: cordon && ((...args) => clock.during(() => cordon.apply(source, args))),
  };
}
