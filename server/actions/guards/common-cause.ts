import type { Brake } from "@/server/constraints/types";
import { isOperator } from "@/server/core/actor";
import { counted } from "@/server/core/format";
import { isStarting, isStaying } from "@/server/db/instance-state";
import { isCommonCauseStanding, isKeptAsSuspect } from "@/server/health/brakes";
import { isReportedDead } from "@/server/health/condition";
import { isOnItsWay } from "@/server/health/deadlines";
import {
  ask,
  type Case,
  hasFailed,
  type InstanceCase,
  isAutomatic,
  isForcedByCap,
  isRelease,
  namesInstance,
  type Objection,
  refuse,
} from "../case";
import { BRAKE_WINDOW_MINUTES, type Situation } from "../situation";

/** Slows rentals and releases when several machines fail together, because the cause may not be the hosts. */
export function commonCause(subject: Case): Objection | null {
  if (!isAutomatic(subject)) return null;
  if (subject.request.kind === "rent") {
    const brake = brakeOn(subject.situation);
    return brake && refuse(brake.kind === "rentals_refused" ? 503 : 409, brake.kind, brake);
  }
  if (!namesInstance(subject) || !hasFailed(subject)) return null;

  const { brakes } = subject.situation;
  const disturbs = isRelease(subject) || subject.request.kind === "reboot";
  if (disturbs && isKeptAsSuspect(brakes, subject.target.instance.id) && !isForcedByCap(subject)) {
    return ask(
      subject,
      "common_cause",
      `Several workers share this trouble. ${brakes.commonCause?.explanation}`,
    );
  }
  return countsAsUnhealthy(subject) ? withinBrake(subject) : null;
}

/** Whether this release uses up one of the few that may go as unhealthy without approval. */
export function countsAsUnhealthy(subject: Case): boolean {
  if (!isRelease(subject) || subject.mandate || isOperator(subject.asker.actor) || isForcedByCap(subject))
    return false;
  const { situation, target } = subject;
  return hasFailed(subject) && (situation.outOfCredit || !isReportedDead(target.instance, situation.now));
}

function withinBrake(subject: InstanceCase): Objection | null {
  const { recentlyUnhealthy } = subject.target;
  const fleet = new Set([...subject.situation.instances.map(({ id }) => id), ...recentlyUnhealthy]);
  if (recentlyUnhealthy.length < Math.max(2, Math.floor(fleet.size / 4))) return null;
  const went = counted(recentlyUnhealthy.length, "machine");
  return ask(
    subject,
    "unhealthy_brake",
    `${went} have gone as unhealthy in ${BRAKE_WINDOW_MINUTES} minutes. Look for a common cause.`,
  );
}

/** The brake that allows the pool no further rental now, if there is one. */
export function brakeOn({
  pool,
  brakes,
  rentPause,
  instances,
  settings,
  now,
}: Pick<Situation, "pool" | "brakes" | "rentPause" | "instances" | "settings" | "now">): Brake | null {
  if (rentPause && rentPause.untilMs > now.getTime())
    return { kind: "rentals_refused", pool, detail: rentPause.message, untilMs: rentPause.untilMs };

  const { commonCause: cause, failedStarts, deaths } = brakes;
  if (cause && isCommonCauseStanding(brakes)) {
    const isOnTest = instances.some((each) => isStarting(each) || each.rentedAt.getTime() >= cause.sinceMs);
    if (isOnTest) return { kind: "common_cause", pool, detail: cause.explanation, untilMs: null };
  }
  if (deaths) {
    const brake = { kind: "deaths", pool, count: deaths.instanceIds.length } as const;
    const isOnTest = instances.some(
      (each) =>
        isOnItsWay(each, settings, now) || (isStaying(each) && each.rentedAt.getTime() >= deaths.nextTryAtMs),
    );
    if (isOnTest) return { ...brake, untilMs: null };
    if (deaths.nextTryAtMs > now.getTime()) return { ...brake, untilMs: deaths.nextTryAtMs };
  }
  if (!failedStarts) return null;
  const brake = { kind: "failed_starts", pool, count: failedStarts.instanceIds.length } as const;
  if (instances.some((each) => isOnItsWay(each, settings, now) && !each.startOutcome))
    return { ...brake, untilMs: null };
  return failedStarts.nextTryAtMs > now.getTime() ? { ...brake, untilMs: failedStarts.nextTryAtMs } : null;
}
