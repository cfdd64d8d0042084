import { isOperator } from "@/server/core/actor";
import { MINUTE_MS } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { isStarting } from "@/server/db/instance-state";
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
  if (subject.request.kind === "rent") return rentsWithCare(subject.situation);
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

/** Why the pool's brakes allow no further rental now, if they do not. */
export function rentsWithCare({
  brakes,
  rentPause,
  instances,
  settings,
  now,
}: Pick<Situation, "brakes" | "rentPause" | "instances" | "settings" | "now">): Objection | null {
  const until = (timeMs: number): string =>
    `The next try is in ${duration((timeMs - now.getTime()) / MINUTE_MS)}.`;
  if (rentPause && rentPause.untilMs > now.getTime()) {
    return refuse(503, "rentals_refused", `${rentPause.message} ${until(rentPause.untilMs)}`);
  }

  const { commonCause: cause, failedStarts, deaths } = brakes;
  if (cause && isCommonCauseStanding(brakes)) {
    const tests = instances.filter((each) => isStarting(each) || each.rentedAt.getTime() >= cause.sinceMs);
    if (tests.length > 0) {
      return refuse(
        409,
        "common_cause",
        `Several workers share one trouble, so only one machine is rented to test it. ${cause.explanation}`,
      );
    }
  }
  if (deaths) {
    const died = `${counted(deaths.instanceIds.length, "machine has", "machines have")} died at work`;
    if (
      instances.some(
        (each) => isOnItsWay(each, settings, now) || each.rentedAt.getTime() >= deaths.nextTryAtMs,
      )
    )
      return refuse(409, "deaths", `${died}, so one machine at a time is rented to test the jobs.`);
    if (deaths.nextTryAtMs > now.getTime())
      return refuse(409, "deaths", `${died}. ${until(deaths.nextTryAtMs)}`);
  }
  if (!failedStarts) return null;
  const failed = `The last ${failedStarts.instanceIds.length} rentals failed to start`;
  if (instances.some((each) => isOnItsWay(each, settings, now) && !each.startOutcome)) {
    return refuse(409, "failed_starts", `${failed}, so one machine starts at a time.`);
  }
  return failedStarts.nextTryAtMs > now.getTime()
    ? refuse(409, "failed_starts", `${failed}. ${until(failedStarts.nextTryAtMs)}`)
    : null;
}
