import { lateJobsLeft } from "./lateness";
import type { Outlook } from "./situation";
import type { Policy } from "./types";

/** A surge has lasted this share of a start-up: four readings a minute apart, at the default. */
const SURGE_SHARE = 0.07;
/** One reading counts for no more than this share, or a single batch after a long gap would pass for a surge. */
const READING_SHARE = 0.02;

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
 * delay is lost for good. That matters only while one such burst could use up what is left of the wait target.
 */
export function isSurging(outlook: Outlook): boolean {
  const { policy, experience, memory, demand } = outlook;
  if (memory.surgeMinutes < SURGE_SHARE * policy.startupMinutes || demand.upcoming.length > 0) return false;
  return (
    (policy.maxInstances * experience.jobsPerHour * experience.startupMinutes) / 60 > lateJobsLeft(outlook)
  );
}
