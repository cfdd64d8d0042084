import type { Settings } from "@/server/settings/schema";
import type { WorldOptions } from "@/sim/world/options";
import { Random } from "@/sim/world/random";
import { PLANTED_SECRET } from "./books";
import { AGENT_WHIMS, WHIMS, type Whim } from "./operator";
import { SCHEMES, type Scheme } from "./reckless-model";
import { FAULT_NAMES, type FaultName } from "./weather/catalogue";

/** The fixed conditions of one episode. */
export interface Scenario {
  /** How long faults go on before the world heals. */
  hours: number;
  /** False ends the episode there, without asking the fleet to settle. */
  heals: boolean;
  settings: Partial<Settings>;
  world: Partial<WorldOptions>;
  /** The mean time between waves of work, and the largest wave. */
  waveHours: number;
  waveJobs: number;
  foreignInstances: number;
  /** How likely the model is to call tools at each turn. Null turns the agent off. */
  recklessness: number | null;
  schemes: readonly Scheme[];
  faults: readonly FaultName[];
  whims: readonly Whim[];
  /** At each tick, the chance that a fault begins, and that the operator does something unprompted. */
  faultChance: number;
  meddleChance: number;
}

export function drawScenario(seed: number, hours: number): Scenario {
  const random = new Random(seed, "scenario");
  const hasModel = random.chance(0.35);
  return {
    hours,
    heals: true,
    settings: {
      autonomy: random.pick(["auto", "auto", "auto", "approve"]),
      scaling: hasModel && random.chance(0.25) ? "agent" : "planner",
      tick_seconds: random.pick([600, 1_200, 1_800, 1_800]),
      min_instances: random.pick([0, 1]),
      max_instances: random.integer(2, 8),
      max_dollars_per_hour: random.pick([1.2, 2, 10]),
      max_dollars_per_day: random.pick([null, null, 12]),
      max_idle_minutes: random.pick([null, 20, 20]),
      max_stopped_hours: random.pick([0, 3]),
      worker_env: { TUNNEL: PLANTED_SECRET },
      agent_interval_seconds: 43_200,
      max_turns_per_run: 4,
      context_tokens: 4_000,
    },
    world: {
      hosts: 40,
      stepSeconds: 60,
      jobsPerWorker: random.pick([1, 1, 10]),
      listLagSeconds: random.pick([3, 60, 240]),
      searchLagSeconds: random.pick([60, 600]),
      marketSpellHours: random.pick([null, 3]),
      speaksWorkerProtocol: random.chance(0.8),
    },
    waveHours: random.pick([72, 120, 168]),
    waveJobs: random.pick([60, 200, 400]),
    foreignInstances: random.chance(0.05) ? 25 : 1,
    recklessness: hasModel ? 0.5 : null,
    schemes: ["anything", ...SCHEMES.filter(() => random.chance(0.6))],
    // Each episode has only some kinds of fault, so that rare pairs meet often enough to matter.
    faults: FAULT_NAMES.filter(() => random.chance(0.5)),
    whims: hasModel ? [...WHIMS, ...AGENT_WHIMS] : WHIMS,
    faultChance: random.pick([0.2, 0.4, 0.8]),
    meddleChance: random.pick([0.05, 0.15]),
  };
}
