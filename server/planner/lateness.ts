import { clamp } from "./arithmetic";
import { headStartMinutes, noticeMinutes, spellMinutes } from "./horizons";
import type { Situation } from "./situation";
import { jobsBy, rentalSource } from "./supply";

/** The wait target is a budget: it lets this share of the jobs be late. */
const ALLOWED_LATE_SHARE = 0.05;

/**
 * A rental is made when it saves `threshold` of its own jobs from being late. That is `AT_AIM` while the late share is
 * at its `aim`, and falls steeply above it. Demand that gives no notice needs more of the budget left for surprises.
 */
const UNANNOUNCED = { aim: 0.03, highestThreshold: 0.55 };
const ANNOUNCED = { aim: 0.045, highestThreshold: 1.05 };
const THRESHOLD_AT_AIM = 0.3;
const LOWEST_THRESHOLD = 0.01;
/** Each such share more of late jobs makes a late job e times as dear. */
const LATE_SHARE_STEP = 0.01;

/** What it costs to let some more jobs be late, counted in start-ups of a rental. */
export function lateCost(situation: Situation): (lateJobs: number) => number {
  const { experience, nextRental, memory } = situation;
  const headStart = headStartMinutes(situation);
  const rental = rentalSource(nextRental.prospect, experience);
  const rentalJobs = jobsBy(rental, spellMinutes(situation) + headStart).mean;
  const blend = (key: keyof typeof ANNOUNCED): number =>
    UNANNOUNCED[key] + ((ANNOUNCED[key] - UNANNOUNCED[key]) * headStart) / experience.startupMinutes;
  const [aim, highest] = [blend("aim"), blend("highestThreshold")];
  return (lateJobs) => {
    // Priced half way through, so one large miss costs more than many small ones.
    const lateShare = (memory.tally.lateJobs + lateJobs / 2) / Math.max(1, memory.tally.jobs);
    const threshold = THRESHOLD_AT_AIM * Math.exp((aim - lateShare) / LATE_SHARE_STEP);
    return lateJobs / (rentalJobs * clamp(threshold, LOWEST_THRESHOLD, highest));
  };
}

/**
 * The minutes past the target that rentals are sized for. The target lets some jobs be late, and a fleet sized for
 * none would leave that unused. It shrinks to nothing as half of the allowance goes, and only announced work gets it.
 */
export function graceMinutes(situation: Situation): number {
  const { policy, experience, memory } = situation;
  // The tally judges by the main target alone, so it could not tell when another was being missed.
  if (Object.keys(policy.waitTargetMinutesByType).length > 0) return 0;
  const announced = headStartMinutes(situation) / experience.startupMinutes;
  const used = memory.tally.lateJobs / (ALLOWED_LATE_SHARE * Math.max(1, memory.tally.jobs));
  return ALLOWED_LATE_SHARE * policy.waitTargetMinutes * announced * Math.max(0, 1 - 2 * used);
}

/** How many more jobs may be late before the target is missed. */
export function lateJobsLeft({ memory: { tally } }: Situation): number {
  return ALLOWED_LATE_SHARE * tally.jobs - tally.lateJobs;
}

/** A rental must be ready this far into a job's wait to be of much use to it. */
const USEFUL_BY = 0.8;

/** What one more ready machine saves when work comes too suddenly for a rental, counted in start-ups too. */
export function readinessWorth(situation: Situation): number {
  const { startupSamples, startupMinutes, jobsPerHour } = situation.experience;
  const leadMinutes = situation.policy.waitTargetMinutes + noticeMinutes(situation);
  const tooSlow = startupSamples.filter((minutes) => minutes > leadMinutes * USEFUL_BY).length;
  if (tooSlow === 0) return 0;
  const jobsMeanwhile = (jobsPerHour * startupMinutes) / 60;
  return ((jobsMeanwhile * tooSlow) / startupSamples.length) * lateCost(situation)(1);
}
