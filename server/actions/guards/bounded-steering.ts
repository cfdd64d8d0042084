import { instanceLimits } from "../capacity";
import { ask, type Case, type Objection, refuse, workMayWait } from "../case";

const MAX_MINUTES = 240;

/** Keeps the agent's `set_capacity` within the operator's limits, and limits how long it lasts. */
export function boundedSteering(subject: Case): Objection | null {
  const { request, situation } = subject;
  if (request.kind !== "set_capacity") return null;
  const { min_instances: lowest, max_instances: highest } = situation.settings;
  const { minInstances = Math.min(lowest, highest), maxInstances = highest } = request;

  if (!(request.minutes > 0 && request.minutes <= MAX_MINUTES)) {
    return refuse(400, "too_long", `Capacity can be set for up to ${MAX_MINUTES} minutes.`);
  }
  const whole = Number.isInteger(minInstances) && Number.isInteger(maxInstances);
  if (
    !whole ||
    minInstances < Math.min(lowest, highest) ||
    maxInstances > highest ||
    minInstances > maxInstances
  ) {
    return refuse(
      403,
      "outside_limits",
      `The operator allows from ${lowest} to ${highest} instances, the minimum not above the maximum.`,
    );
  }
  const present = instanceLimits(situation.settings, situation.capacity);
  // Renewing a low maximum keeps capacity low for longer, so that counts as lowering it too.
  const lowers = maxInstances < highest || minInstances < present.minInstances;
  return lowers && workMayWait(situation)
    ? ask(subject, "jobs_waiting", "It lowers capacity while jobs may be waiting.")
    : null;
}
