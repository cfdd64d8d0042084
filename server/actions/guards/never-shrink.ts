import { isAgent, isOperator } from "@/server/core/actor";
import { isStaying } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { nameOf } from "@/server/instances/lookup";
import { isHeld } from "@/server/pools/snapshot";
import { instanceLimits } from "../capacity";
import {
  ask,
  type Case,
  causeOf,
  drainEndedBy,
  hasFailed,
  type InstanceCase,
  isAutomatic,
  isForcedByCap,
  isRelease,
  type Objection,
  refuse,
  workMayWait,
} from "../case";
import { argsOf } from "../ledger";
import type { Situation } from "../situation";
import { isOverCap } from "../true-cause";
import type { DrainArgs } from "../types";

const JOBS_WAITING = "Jobs are waiting, so nothing is released as surplus.";

/**
 * Releases nothing as surplus while jobs wait. It also enforces holds and the minimum fleet size, which keep the
 * planner and the agent from undoing each other's work.
 */
export function neverShrink(subject: Case): Objection | null {
  const drain = drainEndedBy(subject);
  if (drain) return asEndOfDrain(drain, subject.situation);
  if (!isRelease(subject) || !isAutomatic(subject)) return null;
  if (isAgent(subject.asker.actor)) {
    if (hasFailed(subject)) return null;
    return leavesDrainAlone(subject) ?? keepsMinimum(subject) ?? respectsOperator(subject);
  }

  switch (causeOf(subject)) {
    case "unhealthy":
    case "outbid":
    case "storage":
    case "cap":
      return null;
    case "expired":
      return respectsOperator(subject);
    case "replaced":
      return respectsOperator(subject) ?? keepsPoolServed(subject);
    case "unproven":
      return ask(subject, "only_proven_machine", "It is the only machine whose settings are known to work.");
    case "priority":
      return subject.situation.outranked
        ? respectsOperator(subject)
        : refuse(409, "not_outranked", "No pool has a higher priority, so it gives up no machine for one.");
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

/** Whether the drain can be undone: it was for surplus, or for a cap that the fleet now fits. */
function isOptional(drain: Action, situation: Situation): boolean {
  const { surplus, cause } = argsOf<DrainArgs>(drain);
  return Boolean(surplus || (drain.actor === "planner" && cause === "cap")) && !isOverCap(situation);
}

/** Whether waiting work undoes this drain. It can do so until the stop or destroy is sent. */
export function isCalledBack(drain: Action, situation: Situation): boolean {
  return isOptional(drain, situation) && workMayWait(situation) && !situation.blocked;
}

function asEndOfDrain(drain: Action, situation: Situation): Objection | null {
  if (isCalledBack(drain, situation)) return refuse(409, "jobs_waiting", JOBS_WAITING);
  return isOptional(drain, situation) ? belowMinimum(situation.instances.filter(isStaying), situation) : null;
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
  // If the queue's reply may be frozen, busy workers can look idle, so `blocked` is not trusted.
  if (situation.blocked && !situation.demand.doubted && anotherStays) return null;
  return refuse(409, "jobs_waiting", JOBS_WAITING);
}

/** The agent may not replace a drain that is under way, because waiting work could undo the replacement. */
function leavesDrainAlone({ target: { instance }, mandate }: InstanceCase): Objection | null {
  if (instance.state !== "draining" || mandate) return null;
  return refuse(
    409,
    "already_draining",
    `A drain of ${nameOf(instance)} is under way, and it has not failed.`,
  );
}

function keepsMinimum({ situation, target: { instance } }: InstanceCase): Objection | null {
  const others = situation.instances.filter((each) => isStaying(each) && each.id !== instance.id);
  return isStaying(instance) ? belowMinimum(others, situation) : null;
}

function belowMinimum(staying: readonly Instance[], situation: Situation): Objection | null {
  const { minInstances } = instanceLimits(situation.settings, situation.capacity);
  if (staying.length >= minInstances) return null;
  return refuse(
    409,
    "below_minimum",
    `The fleet must keep ${minInstances}, so the planner would only rent another.`,
  );
}

function keepsPoolServed(subject: InstanceCase): Objection | null {
  const { instance } = subject.target;
  const othersStay = subject.situation.instances.some((each) => each.id !== instance.id && isStaying(each));
  if (othersStay || !isStaying(instance)) return null;
  return ask(subject, "only_machine", "It is the only machine, so jobs wait until its replacement is ready.");
}

function respectsOperator(subject: InstanceCase): Objection | null {
  const { instance } = subject.target;
  if (!isOperator(instance.heldBy ?? "") || !isHeld(instance, subject.situation.now)) return null;
  return ask(subject, "held", `The operator wanted ${nameOf(instance)}, and it has not failed.`);
}
