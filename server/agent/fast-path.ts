import type { Pulse } from "./health";
import type { FleetSnapshot } from "./memory";
import type { Observation } from "./observation";
import type { RunTrigger } from "./triggers";

/** True for a scheduled run with nothing new to show, which skips the model. Most runs are like this. */
export function hasNothingToDecide(
  triggers: RunTrigger[],
  observation: Observation,
  lastSeen: FleetSnapshot,
  pulse: Pulse,
): boolean {
  return (
    triggers.every((trigger) => trigger.kind === "schedule") &&
    !observation.workersDead &&
    !observation.adviceWaits &&
    observation.troubles.every((trouble) => lastSeen.troubles.includes(trouble)) &&
    !lastSeen.edited &&
    // After a failure the model must be called, or we would never learn that it works again.
    pulse.failures === 0
  );
}
