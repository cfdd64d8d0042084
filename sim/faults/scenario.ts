import type { Settings } from "@/server/settings/schema";
import type { WorldOptions } from "@/sim/world/options";
import { Random } from "@/sim/world/random";
import { PLANTED_SECRET } from "./books";
import { AGENT_WHIMS, WHIMS, type Whim } from "./operator";
import type { PoolPlan } from "./pool-books";
import { SCHEMES, type Scheme } from "./reckless-model";
import { REAL_TICK_SECONDS } from "./tempo";
import { FAULT_NAMES, type FaultName } from "./weather/catalogue";
import { INTERRUPTION_NAMES, type InterruptionName } from "./weather/interruptions";

/** Something that a scripted episode does before the first tick from `minute` on. */
export interface Cue {
  minute: number;
  jobs?: number;
  /** Whom the jobs are for, if not the default pool. */
  pool?: string;
  fault?: FaultName;
  /** How long the fault lasts. Without this, to the end. */
  minutes?: number;
  /** It follows the next call that changes the fleet. */
  interruption?: InterruptionName;
  whim?: Whim;
  set?: Partial<Settings>;
}

/** The fixed conditions of one episode. */
export interface Scenario {
  /** How long faults go on before the world heals. */
  hours: number;
  /** False ends the episode there, without asking the fleet to settle. */
  heals: boolean;
  settings: Partial<Settings>;
  world: Partial<WorldOptions>;
  /** Those beside the default. */
  pools: readonly PoolPlan[];
  /** The mean time between waves of work, and the largest wave. */
  waveHours: number;
  waveJobs: number;
  foreignInstances: number;
  /** How likely the model is to call tools at each turn. Null turns the agent off. */
  recklessness: number | null;
  schemes: readonly Scheme[];
  faults: readonly FaultName[];
  /** How long a fault may last. */
  spellMinutes: readonly number[];
  whims: readonly Whim[];
  /** At each tick, the chance that a fault begins, and that the operator does something unprompted. */
  faultChance: number;
  meddleChance: number;
  /** What may happen just after a call that changes the fleet, while others wait their turn, and how likely it is. */
  interruptions: readonly InterruptionName[];
  interruptChance: number;
  /** With cues the episode is scripted: its ticks are even, and its operator does not resume a pause unasked. */
  cues?: readonly Cue[];
}

type Pace = Pick<Scenario, "settings" | "world" | "waveHours" | "waveJobs" | "spellMinutes" | "faultChance">;

/** Machines that start in minutes, watched at the default tick. */
function briskPace(random: Random): Pace {
  const startupMinutes = random.pick([2, 3]);
  return {
    settings: {
      tick_seconds: REAL_TICK_SECONDS,
      startup_minutes: startupMinutes,
      wait_target_minutes: random.pick([5, 10]),
      max_instances: random.pick([2, 4, 6, 8, 10]),
      max_dollars_per_hour: random.pick([2, 10, 10]),
      max_idle_minutes: random.pick([null, 0, 1, 3]),
      max_stopped_hours: random.pick([0, 0, 0, 0.25]),
      worker_download_gb: 10,
    },
    world: { startupMinutes, restartMinutes: 1, downloadGb: 10, stepSeconds: 20 },
    waveHours: 1,
    waveJobs: random.pick([20, 40, 70]),
    spellMinutes: [1, 2, 2, 5, 5, 12, 40],
    faultChance: random.pick([0.02, 0.05, 0.15]),
  };
}

/** Machines that take 50 minutes to start, as Curio's do. */
function slowPace(random: Random): Pace {
  return {
    settings: {
      tick_seconds: random.pick([300, 600, 1_200]),
      max_instances: random.integer(2, 8),
      max_dollars_per_hour: random.pick([1.2, 2, 10]),
      max_idle_minutes: random.pick([null, 20, 20]),
      max_stopped_hours: random.pick([0, 3]),
    },
    world: { stepSeconds: 60 },
    waveHours: 8,
    waveJobs: random.pick([200, 400, 800]),
    // Most faults pass within a few ticks. Some outlast the product's longest patience.
    spellMinutes: [5, 15, 15, 40, 40, 90, 200],
    faultChance: random.pick([0.1, 0.3, 0.8]),
  };
}

function drawPools(random: Random): PoolPlan[] {
  return ["batch", "urgent"].slice(0, random.pick([1, 1, 2])).map((name) => ({
    name,
    priority: random.pick([-1, 0, 1, 2]),
    maxInstances: random.pick([undefined, undefined, 1, 2]),
  }));
}

/** They are drawn more often than the rest, since few episodes have a model. */
const MODEL_FAULTS: FaultName[] = ["the model fails", "the model fails after a tool call"];

export function drawScenario(seed: number, hours: number): Scenario {
  const random = new Random(seed, "scenario");
  const hasModel = random.chance(0.15);
  const isBrisk = random.chance(0.8);
  const pace = isBrisk ? briskPace(random) : slowPace(random);
  const supervised = random.chance(0.3);
  const pools = random.chance(0.3) ? drawPools(random) : [];
  const details = ["workers", "workers", "counts", "running", "pending"] as const;
  return {
    ...pace,
    hours,
    pools,
    heals: true,
    settings: {
      autonomy: random.pick(["auto", "auto", "auto", "auto", "approve"]),
      scaling: hasModel && random.chance(0.25) ? "agent" : "planner",
      min_instances: random.pick([0, 0, 1]),
      max_dollars_per_day: random.pick([null, null, null, 12]),
      rental_type: random.pick(["on_demand", "on_demand", "on_demand", "bid", "cheapest"]),
      worker_env: { TUNNEL: PLANTED_SECRET },
      worker_command: supervised ? "node worker.js" : null,
      max_unattended_minutes: supervised || random.chance(0.2) ? random.pick([isBrisk ? 20 : 60, 120]) : null,
      agent_interval_seconds: 43_200,
      max_turns_per_run: 4,
      context_tokens: 4_000,
      ...pace.settings,
    },
    world: {
      hosts: 40,
      jobsPerWorker: random.pick([1, 1, 10]),
      listLagSeconds: random.pick([3, 3, 60, 240]),
      searchLagSeconds: random.pick([60, 600]),
      marketSpellHours: random.pick([null, 3]),
      speaksWorkerProtocol: random.chance(0.5),
      // Only this reply tells job types apart.
      demandDetail: pools.length > 0 ? "workers" : random.pick(details),
      outbidHours: random.pick([null, isBrisk ? 1 : 8]),
      // A sample that SSH took is too old to act on by the end of a long tick.
      gpuReadings: random.chance(0.25) && isBrisk ? "ssh_only" : "everywhere",
      ...pace.world,
    },
    foreignInstances: random.chance(0.01) ? 25 : random.pick([0, 0, 1]),
    recklessness: hasModel ? 0.5 : null,
    schemes: ["anything", ...SCHEMES.filter(() => random.chance(0.6))],
    // Each episode has only some kinds of fault, so that rare pairs meet often enough to matter.
    faults: [
      ...FAULT_NAMES.filter((name) => random.chance(0.4) && !MODEL_FAULTS.includes(name)),
      ...(hasModel ? [...MODEL_FAULTS, ...MODEL_FAULTS] : []),
    ],
    whims: hasModel ? [...WHIMS, ...AGENT_WHIMS, ...AGENT_WHIMS, ...AGENT_WHIMS] : WHIMS,
    meddleChance: random.pick([0.02, 0.05]) * (isBrisk ? 1 : 3),
    interruptions: INTERRUPTION_NAMES,
    interruptChance: random.pick([0.02, 0.1]),
  };
}
