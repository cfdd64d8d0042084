import type { HostCondition } from "@/sim/hosts/condition";
import { faultOf } from "./faults";
import { progressOf } from "./lifecycle";
import type { WorldOptions } from "./options";
import type { Rental, WorldState } from "./state";

/** The inside of a rental's container; null while it has none that can be reached. */
export function conditionOf(state: WorldState, options: WorldOptions, rental: Rental): HostCondition | null {
  const { phase } = rental;
  if (phase === "loading" || phase === "stopped" || rental.offline) return null;
  const { gpuReadings } = options;
  const fault = faultOf(rental, state);
  return {
    nowMs: state.nowMs,
    bootedAtMs: rental.bootedAtMs,
    stage: phase,
    stageSinceMs: rental.phaseSinceMs,
    progress: progressOf(rental, options),
    jobsHeld: rental.prover.held.length,
    jobsCompleted: rental.prover.completed,
    fault: fault && { kind: fault.kind, sinceMs: Math.max(fault.sinceMs, rental.bootedAtMs) },
    gpu: gpuReadings === "missing" || gpuReadings === "zero" ? gpuReadings : undefined,
    ssh: rental.ssh,
    authorizedKeys: rental.authorizedKeys,
  };
}
