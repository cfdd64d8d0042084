import { clamp } from "./arithmetic";
import type { Assessment } from "./assessment";
import { headStartMinutes, noticeMinutes, spellMinutes } from "./horizons";
import { jobsBy, rentalSource } from "./supply";

/** The wait target is for 95% of jobs, so this share of them may start late. */
const ALLOWED_LATE_SHARE = 0.05;

/**
 * One more machine is worth renting if it saves enough jobs from being late. "Enough" is a threshold, given as a
 * share of the jobs that the machine would do. It is `THRESHOLD_AT_AIM` while the share of late jobs so far equals
 * `aim`, and drops steeply as more are late. Unannounced work has a lower aim, to leave room for surprises.
 */
const UNANNOUNCED = { aim: 0.03, highestThreshold: 0.55 };
const ANNOUNCED = { aim: 0.045, highestThreshold: 1.05 };
const THRESHOLD_AT_AIM = 0.3;
const LOWEST_THRESHOLD = 0.01;
/** Each time the share of late jobs rises by this much, a late job costs about 2.7 times as much. */
const LATE_SHARE_STEP = 0.01;

/** The cost of letting more jobs be late, where 1 is the cost of starting one rental. */
export function lateCost(assessment: Assessment): (lateJobs: number) => number {
  const { experience, nextRental, memory } = assessment;
  const headStart = headStartMinutes(assessment);
  const rental = rentalSource(nextRental.prospect, experience);
  const rentalJobs = jobsBy(rental, spellMinutes(assessment) + headStart).mean;
  const blend = (key: keyof typeof ANNOUNCED): number =>
    UNANNOUNCED[key] + ((ANNOUNCED[key] - UNANNOUNCED[key]) * headStart) / experience.startupMinutes;
  const [aim, highest] = [blend("aim"), blend("highestThreshold")];
  return (lateJobs) => {
    // Half of the new late jobs count as late already, so one large miss costs more than many small ones.
    const lateShare = (memory.tally.lateJobs + lateJobs / 2) / Math.max(1, memory.tally.jobs);
    const threshold = THRESHOLD_AT_AIM * Math.exp((aim - lateShare) / LATE_SHARE_STEP);
    return lateJobs / (rentalJobs * clamp(threshold, LOWEST_THRESHOLD, highest));
  };
}

/**
 * How many minutes past the wait target to size the fleet for. A few jobs may be late, and using that allowance
 * saves money. This applies only to announced work, and falls to 0 once half of the allowance is used.
 */
export function graceMinutes(assessment: Assessment): number {
  const { policy, experience, memory } = assessment;
  // Late jobs are counted against the main target only, so misses of a target for one type would go unseen.
  if (Object.keys(policy.waitTargetMinutesByType).length > 0) return 0;
  const announced = headStartMinutes(assessment) / experience.startupMinutes;
  const used = memory.tally.lateJobs / (ALLOWED_LATE_SHARE * Math.max(1, memory.tally.jobs));
  return ALLOWED_LATE_SHARE * policy.waitTargetMinutes * announced * Math.max(0, 1 - 2 * used);
}

/** How many more jobs may be late before the target is missed. */
export function lateJobsLeft({ memory: { tally } }: Assessment): number {
  return ALLOWED_LATE_SHARE * tally.jobs - tally.lateJobs;
}

/** A new rental helps a job only if it is ready within this share of the time that the job may wait. */
const USEFUL_BY = 0.8;

/**
 * The worth of one more ready machine when work comes too suddenly to rent for, where 1 is the cost of a start-up.
 */
export function readinessWorth(assessment: Assessment): number {
  const { startupSamples, startupMinutes, jobsPerHour } = assessment.experience;
  const leadMinutes = assessment.policy.waitTargetMinutes + noticeMinutes(assessment);
  const tooSlow = startupSamples.filter((minutes) => minutes > leadMinutes * USEFUL_BY).length;
  if (tooSlow === 0) return 0;
  const jobsMeanwhile = (jobsPerHour * startupMinutes) / 60;
  return ((jobsMeanwhile * tooSlow) / startupSamples.length) * lateCost(assessment)(1);
}
