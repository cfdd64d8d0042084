import { isOperator } from "@/server/core/actor";
import { nameOf } from "@/server/instances/instances";
import { isHeld } from "@/server/pools/snapshot";
import { instanceLimits } from "../capacity";
import {
  ask,
  type Case,
  causeOf,
  hasFailed,
  type InstanceCase,
  isAutomatic,
  isForcedByCap,
  isRelease,
  type Objection,
  refuse,
  workMayWait,
} from "../case";

/** Rule 3, with the holds and the minimum that keep the planner and the agent from undoing each other. */
export function neverShrink(subject: Case): Objection | null {
  if (!isRelease(subject) || !isAutomatic(subject)) return null;
  if (subject.asker.actor === "agent") {
    if (hasFailed(subject)) return null;
    return leavesDrainAlone(subject) ?? keepsMinimum(subject) ?? respectsOperator(subject);
  }

  switch (causeOf(subject)) {
    case "unhealthy":
    case "cap":
      return null;
    case "expired":
    case "replaced":
      return respectsOperator(subject);
    case "blind":
      return subject.situation.demand.stale ? null : refuse(409, "demand_known", "Demand can be read again.");
    case "stuck":
      return asStuck(subject);
    case "stalled":
      return ask(
        subject,
        "stalled",
        "No diagnosis proves that it has failed. Approving loses the jobs that it holds.",
      );
    default:
      return asSurplus(subject);
  }
}

function asStuck(subject: InstanceCase): Objection | null {
  if (subject.target.instance.state !== "draining")
    return refuse(409, "not_draining", "Its drain was called off.");
  if (isForcedByCap(subject)) return null;
  return ask(
    subject,
    "drain_stuck",
    "Its drain has not ended in 45 minutes. Approving loses the jobs that it holds.",
  );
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

/** The agent's drain would take the place of the one under way, and waiting work undoes the agent's. */
function leavesDrainAlone({ target: { instance }, mandate }: InstanceCase): Objection | null {
  if (instance.state !== "draining" || mandate) return null;
  return refuse(
    409,
    "already_draining",
    `A drain of ${nameOf(instance)} is under way, and it has not failed.`,
  );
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

function respectsOperator(subject: InstanceCase): Objection | null {
  const { instance } = subject.target;
  if (!isOperator(instance.heldBy ?? "") || !isHeld(instance, subject.situation.now)) return null;
  return ask(subject, "held", `The operator wanted ${nameOf(instance)}, and it has not failed.`);
}
