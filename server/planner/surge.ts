import { STEPS_PER_SPELL } from "./arrivals";
import type { Experience } from "./experience";
import type { Demand, PlannerMemory, Policy } from "./types";

interface Fleet {
  policy: Policy;
  experience: Experience;
}

/** Fast arrivals are a surge once they have lasted this share of a start-up: two minutes by default. */
const SURGE_SHARE = 0.035;
/** One reading adds at most this share of a start-up, so that one batch after a long gap is not a surge. */
const READING_SHARE = 0.02;
/** A queue is known for heavy streams if one has kept this share of the cap busy in every step of a spell. */
const STREAM_SHARE = 0.25;
const ALLOWED_LATE_SHARE = 0.05;

/** For how many minutes in a row the queue has grown faster than the largest allowed fleet could work. */
export function followSurge(
  minutesSoFar: number,
  { addedJobs, elapsedMinutes }: { addedJobs: number; elapsedMinutes: number },
  { policy, experience }: Fleet,
): number {
  const outrun = addedJobs * 60 > policy.maxInstances * experience.jobsPerHour * elapsedMinutes;
  return outrun ? minutesSoFar + Math.min(elapsedMinutes, READING_SHARE * experience.startupMinutes) : 0;
}

/**
 * Whether to rent the whole cap at once. No future drawn from the past holds a burst larger than any so far, and a
 * fleet that such a burst outruns never makes up for a late start. This is a costly bet, so it is made only where
 * heavy streams have lasted before, and one more could make enough jobs late to miss the target.
 */
export function isSurging({ policy, experience }: Fleet, memory: PlannerMemory, demand: Demand): boolean {
  if (memory.surgeMinutes < SURGE_SHARE * experience.startupMinutes || demand.upcoming.length > 0)
    return false;
  const { tally, arrivals } = memory;
  const capJobsPerMinute = (policy.maxInstances * experience.jobsPerHour) / 60;
  const lateJobsLeft = ALLOWED_LATE_SHARE * tally.jobs - tally.lateJobs;
  if (lateJobsLeft >= capJobsPerMinute * experience.startupMinutes) return false;
  let heavySteps = 0;
  return arrivals.counts.some((jobs) => {
    heavySteps = jobs >= STREAM_SHARE * capJobsPerMinute * arrivals.stepMinutes ? heavySteps + 1 : 0;
    return heavySteps >= STEPS_PER_SPELL;
  });
}
