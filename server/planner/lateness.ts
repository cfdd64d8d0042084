import { clamp } from "./arithmetic";
import type { Assessment } from "./assessment";
import { spellMinutes } from "./memory";

/** The target lets 5% of jobs be late. The price passes `PRICE_AT_AIM` below that, to leave room for a surprise. */
const AIM_SHARE = 0.035;
/** Each time the late share rises by this much, a late job costs about 2.7 times as much. */
const SHARE_STEP = 0.01;
const LOWEST_PRICE = 1;
const PRICE_AT_AIM = 1.5;
const HIGHEST_PRICE = 4;
/** A new queue is taken to have served the work of this many machines for a spell, so one late job is not a crisis. */
const FIRST_SPELLS = 10;
const FIRST_LATE_SHARE = 0.025;

/**
 * The price of a late job, in a future with so many more of them. `setupShareDollars` is one job's share of a
 * start-up, so at a price of twice that, a rental is worth it if it saves half of its jobs from being late.
 */
export function latePrice(assessment: Assessment, setupShareDollars: number): (lateJobs: number) => number {
  const { tally } = assessment.memory;
  const firstJobs = (FIRST_SPELLS * assessment.experience.jobsPerHour * spellMinutes(assessment)) / 60;
  return (lateJobs) => {
    // Half of the new late jobs count as late already, so one large miss costs more than many small ones.
    const share = (tally.lateJobs + lateJobs / 2 + firstJobs * FIRST_LATE_SHARE) / (tally.jobs + firstJobs);
    const price = PRICE_AT_AIM * Math.exp((share - AIM_SHARE) / SHARE_STEP);
    return setupShareDollars * clamp(price, LOWEST_PRICE, HIGHEST_PRICE);
  };
}
