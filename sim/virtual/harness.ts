import { handleWorkerRequest } from "@/server/api/worker/routes";
import type { Context } from "@/server/context";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Config } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import { voidLeases } from "@/server/db/lease";
import type { Action, Alert, Db, Instance } from "@/server/db/types";
import type { DemandSource } from "@/server/demand/types";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { updateSettings } from "@/server/settings/update";
import type { WorldOptions } from "@/sim/world/options";
import { World } from "@/sim/world/world";
import { VirtualClock } from "./clock";
import { connectionRefused, type Handler, Network, ORIGINS } from "./network";
import { SimulatedProcess, type Surroundings, VAST_API_KEY } from "./process";

export interface HarnessOptions {
  seed?: number;
  /** These override the harness's defaults: `auto` autonomy, a worker image and a tick of a minute. */
  settings?: Partial<Settings>;
  world?: Partial<WorldOptions>;
  /** An OpenAI-compatible server. It turns the agent on. */
  model?: Handler;
  /** A demand source to use in place of the world's queue. */
  demand?: DemandSource;
  config?: Partial<Config>;
  start?: Date;
  /** How often reconcile runs while other jobs are in progress. If this is left out, it waits for them. */
  busyTickSeconds?: number;
}

const START = new Date("2026-03-02T12:00:00Z");
const SETTINGS = { autonomy: "auto", worker_image: "acme/prover:1", tick_seconds: 60 } as const;

/** The real jobs, clients and database against the simulated world, in one process and on a virtual clock. */
export async function buildHarness(
  coreOn: (clock: VirtualClock) => Promise<Core>,
  options: HarnessOptions,
): Promise<Harness> {
  const { seed = 1, model, demand, busyTickSeconds } = options;
  const clock = new VirtualClock(options.start ?? START);
  // In memory, an instance's SSH port is its id.
  const world = new World({
    seed,
    clock,
    vastApiKey: VAST_API_KEY,
    sshPortOf: ({ id }) => id,
    options: options.world,
  });
  const network = new Network(clock);
  network.mount(ORIGINS.vast, world.handleVast);
  network.mount(ORIGINS.demand, world.handleDemand);
  if (model) network.mount(ORIGINS.model, model);

  const base = await coreOn(clock);
  const core = { ...base, config: { ...base.config, workerUrl: ORIGINS.worker, ...options.config } };
  const harness = new Harness({
    seed,
    core,
    clock,
    world,
    network,
    demand,
    hasModel: model !== undefined,
    busyTickSeconds,
  });
  await harness.set({ ...SETTINGS, ...options.settings });
  return harness;
}

export class Harness {
  readonly clock: VirtualClock;
  readonly world: World;
  readonly network: Network;
  /** The database, reached from outside any process: it cannot be killed, and its queries are not counted. */
  readonly db: Db;
  readonly core: Core;
  /** The running processes. The first is the main one. */
  readonly processes: SimulatedProcess[] = [];
  private started = 0;

  constructor(private readonly surroundings: Surroundings) {
    ({ clock: this.clock, world: this.world, network: this.network } = surroundings);
    this.core = surroundings.core;
    this.db = this.core.db;
    this.addReplica();
    this.network.mount(ORIGINS.worker, async (request) => {
      const listener = this.processes.find((process) => !process.life.dead);
      if (!listener) throw connectionRefused();
      return handleWorkerRequest(listener.ctx, request, "127.0.0.1");
    });
  }

  get process(): SimulatedProcess {
    return this.processes[0] as SimulatedProcess;
  }

  /** The main process's context. `restart` replaces it. */
  get ctx(): Context {
    return this.process.ctx;
  }

  /** Starts another process on the same database. From then on every tick runs in all of them at once. */
  addReplica(): SimulatedProcess {
    const replica = new SimulatedProcess(this.surroundings, `process-${++this.started}`);
    this.processes.push(replica);
    return replica;
  }

  /** Kills a process without warning and starts another in its place. */
  async restart(process = this.process): Promise<void> {
    process.life.kill();
    const successor = new SimulatedProcess(this.surroundings, `process-${++this.started}`);
    this.processes[this.processes.indexOf(process)] = successor;
    // A lone process frees old leases as it starts, as it does on the embedded database.
    if (this.processes.length === 1) await voidLeases(this.core);
  }

  set(patch: Partial<Settings>): Promise<Settings> {
    return updateSettings(this.core, patch, "operator");
  }

  /**
   * Lets time pass, doing actions, diagnoses and agent runs as they fall due. Then the workers call the
   * listener, reconcile runs, and any work that it creates is done.
   */
  async tick(seconds?: number): Promise<void> {
    const tickMs = (seconds ?? (await this.tickSeconds())) * SECOND_MS;
    const untilMs = this.clock.now().getTime() + tickMs;
    await this.inEveryProcess((process) => process.workUntil(untilMs));
    await this.clock.sleep(untilMs - this.clock.now().getTime());
    await this.world.letWorkersSpeak(this.network.fetch);
    // A process that is done goes on ticking until the others are, so it takes over from one that has frozen.
    const allDone = new AbortController();
    let busy = 0;
    await this.inEveryProcess(async (process) => {
      busy++;
      await process.tick().finally(() => --busy === 0 && allDone.abort(null));
      await process.tickUntil(allDone.signal);
    });
  }

  /** Does whatever actions, diagnoses and agent runs are due now, without a reconcile. */
  work(): Promise<void> {
    return this.inEveryProcess((process) => process.work());
  }

  async run(minutes: number, tickSeconds?: number): Promise<void> {
    const seconds = tickSeconds ?? (await this.tickSeconds());
    const untilMs = this.clock.now().getTime() + minutes * MINUTE_MS;
    while (this.clock.now().getTime() < untilMs) await this.tick(seconds);
  }

  /** Ticks until `condition` holds, and says how many minutes that took. Throws when the time runs out. */
  async runUntil(condition: () => unknown, withinMinutes: number, tickSeconds?: number): Promise<number> {
    const seconds = tickSeconds ?? (await this.tickSeconds());
    const fromMs = this.clock.now().getTime();
    const minutes = (): number => (this.clock.now().getTime() - fromMs) / MINUTE_MS;
    while (!(await condition())) {
      if (minutes() >= withinMinutes)
        throw new Error(`Still false after ${withinMinutes} minutes: ${condition}`);
      await this.tick(seconds);
    }
    return minutes();
  }

  /** The product's records, oldest first, gone ones included. */
  instances(): Promise<Instance[]> {
    return this.db.instance.findMany({ orderBy: { id: "asc" } });
  }

  actions(): Promise<Action[]> {
    return this.db.action.findMany({ orderBy: { id: "asc" } });
  }

  alerts(): Promise<Alert[]> {
    return this.db.alert.findMany({ orderBy: { id: "asc" } });
  }

  private async tickSeconds(): Promise<number> {
    return (await readSettings(this.core)).tick_seconds;
  }

  private async inEveryProcess(work: (process: SimulatedProcess) => Promise<void>): Promise<void> {
    await Promise.all(this.processes.filter((process) => !process.life.dead).map(work));
  }
}
