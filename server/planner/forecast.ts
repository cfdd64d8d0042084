import memoizeOne from "memoize-one";
import { weightedMedian } from "./arithmetic";
import type { Arrivals } from "./arrivals";
import { idleStepsPerReuse, MAX_PATIENCE_STEPS, similarity } from "./reuse";

const DAY_MINUTES = 1_440;
/** The recent rate is a mean over about this many steps, and the likely rate looks as far ahead. */
const RECENT_STEPS = 4;

/** Predicts demand from what followed the past moments that were most like this one. */
export interface Forecast {
  /** The recent rate. */
  jobsPerHour: number;
  /** The median prediction for the next few steps. Unlike the recent rate, a finished burst does not raise it. */
  likelyJobsPerHour(): number;
  /**
   * How many minutes of idling it takes, on average, for an idle machine to be needed once more. `rank` is its
   * place in the fleet: the 5th is needed only when four cannot keep up. It waits `patienceMinutes` at most.
   */
  idleMinutesPerReuse(rank: number, patienceMinutes: number): number;
}

const remembered = memoizeOne(build);

/** `jobsPerHour` is one machine's rate, and `slackMinutes` how long a job may wait. */
export function forecast(arrivals: Arrivals, jobsPerHour: number, slackMinutes: number): Forecast {
  return remembered(arrivals.counts, arrivals.stepMinutes, jobsPerHour, slackMinutes);
}

function build(
  counts: readonly number[],
  stepMinutes: number,
  jobsPerHour: number,
  slackMinutes: number,
): Forecast {
  const jobsPerStep = (jobsPerHour * stepMinutes) / 60;
  const slackSteps = slackMinutes / stepMinutes;
  const rates = recentRates(counts);
  const likeness = memoizeOne(() => likenessToNow(rates, stepMinutes, jobsPerStep));
  const curves = new Map<number, Float64Array>();
  return {
    jobsPerHour: ((rates.at(-1) ?? 0) * 60) / stepMinutes,
    likelyJobsPerHour: memoizeOne(
      () => (likelyRate(counts, rates, likeness(), jobsPerStep) * 60) / stepMinutes,
    ),
    idleMinutesPerReuse(exactRank, patienceMinutes) {
      const rank = coarse(exactRank);
      const curve =
        curves.get(rank) ??
        idleStepsPerReuse({ counts, likeness: likeness(), rank, jobsPerStep, slackSteps });
      curves.set(rank, curve);
      const steps = Math.min(MAX_PATIENCE_STEPS, Math.floor(patienceMinutes / stepMinutes));
      return (curve[steps] ?? Number.POSITIVE_INFINITY) * stepMinutes;
    },
  };
}

/** Rounds high ranks to about the nearest 10%, so that a large fleet needs only a few calculations. */
function coarse(rank: number): number {
  return rank <= 8 ? rank : Math.round(2 ** (Math.round(Math.log2(rank) * 6) / 6));
}

function recentRates(counts: readonly number[]): Float64Array {
  const rates = new Float64Array(counts.length);
  let rate = 0;
  for (let step = 0; step < counts.length; step++) {
    rate += ((counts[step] ?? 0) - rate) / Math.min(step + 1, RECENT_STEPS);
    rates[step] = rate;
  }
  return rates;
}

/** A moment is like now if it was about as busy, at about this time of day. */
function likenessToNow(rates: Float64Array, stepMinutes: number, jobsPerStep: number): Float64Array {
  const now = rates.length - 1;
  return rates.map((rate, step) => {
    const days = ((now - step) * stepMinutes) / DAY_MINUTES;
    const hourOfDay = Math.exp(Math.cos(2 * Math.PI * days) - 1);
    return similarity(rate + jobsPerStep, (rates[now] ?? 0) + jobsPerStep) * hourOfDay;
  });
}

/**
 * Scales the recent rate by the median growth that followed similar moments. `pad`, one machine's rate, is added
 * to both sides of each ratio so that rates near zero do not give huge ratios.
 */
function likelyRate(
  counts: readonly number[],
  rates: Float64Array,
  likeness: Float64Array,
  pad: number,
): number {
  const growths = [{ value: 1, weight: 1 }];
  for (let step = 0; step + RECENT_STEPS < counts.length; step++) {
    const lastStep = similarity((counts[step] ?? 0) + pad, (counts.at(-1) ?? 0) + pad);
    const weight = ((likeness[step] ?? 0) * lastStep) ** 2;
    if (weight < 0.01) continue;
    let jobs = 0;
    for (let ahead = 1; ahead <= RECENT_STEPS; ahead++) jobs += counts[step + ahead] ?? 0;
    growths.push({ value: (jobs / RECENT_STEPS + pad) / ((rates[step] ?? 0) + pad), weight });
  }
  return Math.max(0, ((rates.at(-1) ?? 0) + pad) * weightedMedian(growths) - pad);
}
