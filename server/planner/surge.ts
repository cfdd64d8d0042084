import { lateJobsLeft } from "./lateness";
import type { Outlook } from "./situation";
import type { Policy } from "./types";

/** A surge has lasted this share of a start-up: four readings a minute apart, at the default. */
const SURGE_SHARE = 0.07;
/** One reading counts for no more than this share, or a single batch after a long gap would pass for a surge. */
const READING_SHARE = 0.02;

/** A burst is near the cap once it needs this share of it. Taking the rest then adds at most half to its start-ups. */
const NEAR_CAP_SHARE = 2 / 3;
/** A wave needs at least this share of the cap, and more than the one machine that a dud would. */
const WAVE_SHARE = 0.05;

/** For how long on end the queue has grown faster than the largest allowed fleet could work. */
export function followSurge(
  minutesSoFar: number,
  addedJobs: number,
  elapsedMinutes: number,
  policy: Policy,
  jobsPerHour: number,
): number {
  const outrun = addedJobs * 60 > policy.maxInstances * jobsPerHour * elapsedMinutes;
  return outrun ? minutesSoFar + Math.min(elapsedMinutes, READING_SHARE * policy.startupMinutes) : 0;
}

/**
 * Any other burst can be met by renting more once it has grown. One that outruns the cap cannot: each minute of
 * delay is lost for good.
 */
export function isSurging(outlook: Outlook): boolean {
  return outlook.memory.surgeMinutes >= SURGE_SHARE * outlook.policy.startupMinutes && isAtStake(outlook);
}

/** The same for a burst that comes in waves: `count` more machines, while others still start, bring it near the cap. */
export function isNewWave(outlook: Outlook, count: number): boolean {
  const { policy, fleet, serving } = outlook;
  return (
    Math.min(count, fleet.starting.length) >= Math.max(2, WAVE_SHARE * policy.maxInstances) &&
    serving.length + count >= NEAR_CAP_SHARE * policy.maxInstances &&
    isAtStake(outlook)
  );
}

/** Work gives no notice, and one burst that outruns the cap could use up what is left of the wait target. */
function isAtStake(outlook: Outlook): boolean {
  const { policy, experience, demand } = outlook;
  const jobsPerStartup = (policy.maxInstances * experience.jobsPerHour * experience.startupMinutes) / 60;
  return demand.upcoming.length === 0 && jobsPerStartup > lateJobsLeft(outlook);
}
