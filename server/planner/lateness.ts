import { clamp } from "./arithmetic";
import type { Assessment } from "./assessment";
import { spellMinutes } from "./memory";

/** The target lets 5% of jobs be late. The aim is lower, to leave room for a surprise. */
const AIM_SHARE = 0.035;
/** Each time the late share rises by this much, a late job costs about 2.7 times as much. */
const SHARE_STEP = 0.01;
const LOWEST_PRICE = 1;
const PRICE_AT_AIM = 1.5;
/** One dire future must not buy a standing fleet. Only jobs that really were late raise the price further. */
const HIGHEST_FORESEEN_PRICE = 4;
const HIGHEST_PRICE = 8;
/** A new queue counts as having met the aim for this many spells of one machine, so one late job is no crisis. */
const FIRST_SPELLS = 2;

/**
 * The price of a late job, in a future with so many more of them. `unitDollars` is one job's share of a start-up,
 * so at a price of 2 units, a rental is worth it if it saves half of its jobs from being late.
 */
export function latePrice(assessment: Assessment, unitDollars: number): (lateJobs: number) => number {
  const { tally } = assessment.memory;
  const firstJobs = (FIRST_SPELLS * assessment.experience.jobsPerHour * spellMinutes(assessment)) / 60;
  const priceAfter = (lateJobs: number): number => {
    const share = (tally.lateJobs + lateJobs + firstJobs * AIM_SHARE) / (tally.jobs + firstJobs);
    return PRICE_AT_AIM * Math.exp((share - AIM_SHARE) / SHARE_STEP);
  };
  const highest = clamp(priceAfter(0), HIGHEST_FORESEEN_PRICE, HIGHEST_PRICE);
  // Half of the new late jobs count as late already, so one large miss costs more than many small ones.
  return (lateJobs) => unitDollars * clamp(priceAfter(lateJobs / 2), LOWEST_PRICE, highest);
}
