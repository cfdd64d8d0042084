import type { Pulse } from "./health";
import type { FleetSnapshot } from "./memory";
import type { Observation } from "./observation";
import type { RunTrigger } from "./triggers";

/** True for a scheduled run that the model could add nothing to. Most runs on a healthy fleet are such. */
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
    // Only a run that reaches the model can show that it works again.
    pulse.failures === 0
  );
}
