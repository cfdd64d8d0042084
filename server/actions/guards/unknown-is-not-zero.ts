import { minutesSince } from "@/server/core/clock";
import {
  type Case,
  causeOf,
  freshDiagnoses,
  isAutomatic,
  isGrowth,
  isRelease,
  type Objection,
  refuse,
} from "../case";

/**
 * Stops automatic growth and release while the instance list cannot be read, and the planner's while demand cannot. For
 * the agent, later guards treat unknown demand as waiting work.
 */
export function unknownIsNotZero(subject: Case): Objection | null {
  if (!isAutomatic(subject) || !(isGrowth(subject) || isRelease(subject))) return null;
  const { listingFresh, demand, pool } = subject.situation;
  if (!listingFresh) return refuse(503, "fleet_unknown", { kind: "fleet_unknown" });
  if (!demand.stale || subject.asker.actor !== "planner" || isIdleAfterLongBlindness(subject)) return null;
  return refuse(503, "demand_unknown", { kind: "demand_unknown", pool });
}

function isIdleAfterLongBlindness(subject: Case): boolean {
  if (causeOf(subject) !== "blind" || !isRelease(subject)) return false;
  const { demand, settings, now } = subject.situation;
  const blindMinutes = demand.failingSince ? minutesSince(demand.failingSince, now) : 0;
  return blindMinutes >= settings.max_blind_minutes && freshDiagnoses(subject)[0]?.idle === true;
}
