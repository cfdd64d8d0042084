import { capBreach } from "@/server/fleet/budget";
import { nameOf } from "@/server/fleet/instances";
import { isHeld } from "@/server/fleet/snapshot";
import { instanceLimits } from "../capacity";
import {
  ask,
  type Case,
  causeOf,
  hasFailed,
  type InstanceCase,
  isAutomatic,
  isRelease,
  type Objection,
  refuse,
  workMayWait,
} from "../case";

/** Rule 3, with the holds and the minimum that keep the planner and the agent from undoing each other. */
export function neverShrink(subject: Case): Objection | null {
  if (!isRelease(subject) || !isAutomatic(subject)) return null;
  if (subject.asker.actor === "agent") return hasFailed(subject) ? null : keepsMinimum(subject);

  switch (causeOf(subject)) {
    case "unhealthy":
    case "expired":
    case "replaced":
      return null;
    case "blind":
      return subject.situation.demand.stale ? null : refuse(409, "demand_known", "Demand can be read again.");
    case "stuck":
      return ask(
        subject,
        "drain_stuck",
        "Its drain has not ended in 45 minutes. Approving loses the jobs that it holds.",
      );
    case "cap":
      // Only the operator's caps outrank waiting work. The agent's lower ceiling makes a machine surplus, no more.
      return capBreach(subject.situation) !== null || isOverAgreedCeiling(subject)
        ? null
        : asSurplus(subject);
    default:
      return asSurplus(subject);
  }
}

function isOverAgreedCeiling({ situation: { capacity, settings, instances } }: InstanceCase): boolean {
  return capacity?.approved === true && instances.length > instanceLimits(settings, capacity).maxInstances;
}

function asSurplus(subject: InstanceCase): Objection | null {
  const { situation, target } = subject;
  if (isHeld(target.instance, situation.now)) {
    return refuse(
      409,
      "held",
      `The ${target.instance.heldBy} wanted ${nameOf(target.instance)}, so it is held for now.`,
    );
  }
  if (!workMayWait(situation)) return null;
  const anotherStays = situation.instances.some(
    ({ id, state }) => id !== target.instance.id && state === "running",
  );
  if (situation.blocked && anotherStays) return null;
  return refuse(409, "jobs_waiting", "Jobs are waiting, so nothing is released as surplus.");
}

function keepsMinimum({ situation, target }: InstanceCase): Objection | null {
  const staying = situation.instances.filter(
    ({ state }) => !["draining", "stopped", "destroying"].includes(state),
  );
  const { minInstances } = instanceLimits(situation.settings, situation.capacity);
  if (staying.length > minInstances || !staying.some(({ id }) => id === target.instance.id)) return null;
  return refuse(
    409,
    "below_minimum",
    `The fleet must keep ${minInstances}, so the planner would only rent another.`,
  );
}
