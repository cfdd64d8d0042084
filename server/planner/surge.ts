import type { Outlook } from "./assessment";
import { lateJobsLeft } from "./lateness";

/** Fast arrivals count as a surge once they have lasted this share of a start-up: about four minutes by default. */
const SURGE_SHARE = 0.07;

/** A burst that needs this share of `max_instances` is given all of it, which costs at most half as much again. */
const NEAR_CAP_SHARE = 2 / 3;
/** Ignore top-ups below this share of `max_instances`, such as replacing one machine that failed to start. */
const WAVE_SHARE = 0.05;

/**
 * Whether jobs are arriving faster than the largest allowed fleet could work. Such a fleet can never catch up on a
 * late start, so all of it should be rented at once.
 */
export function isSurging(outlook: Outlook): boolean {
  return outlook.memory.surgeMinutes >= SURGE_SHARE * outlook.policy.startupMinutes && isAtStake(outlook);
}

/**
 * Whether a burst is still growing: while earlier rentals start, `count` more would bring the fleet near its cap.
 */
export function isNewWave(outlook: Outlook, count: number): boolean {
  const { policy, fleet, serving } = outlook;
  return (
    Math.min(count, fleet.starting.length) >= Math.max(2, WAVE_SHARE * policy.maxInstances) &&
    serving.length + count >= NEAR_CAP_SHARE * policy.maxInstances &&
    isAtStake(outlook)
  );
}

/** Whether jobs come unannounced, and one large burst could make enough of them late to miss the wait target. */
function isAtStake(outlook: Outlook): boolean {
  const { policy, experience, demand } = outlook;
  const jobsPerStartup = (policy.maxInstances * experience.jobsPerHour * experience.startupMinutes) / 60;
  return demand.upcoming.length === 0 && jobsPerStartup > lateJobsLeft(outlook);
}
