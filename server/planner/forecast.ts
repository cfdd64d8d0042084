import memoizeOne from "memoize-one";
import type { Arrivals } from "./arrivals";

const DAY_MINUTES = 1_440;
/** The recent rate is a mean over about this many steps. */
const RECENT_STEPS = 4;
/** How many past moments it takes to count as much as the first guess. */
const GUESS_WEIGHT = 4;

/** What the past says about the time ahead. It looks at what followed the moments most like this one. */
export interface Forecast {
  jobsPerHour: number;
  /**
   * The minutes for which the fleet's `rank`-th machine would have to be kept, on average, for each time that it
   * is needed again, if it is given up at the best moment within `patienceMinutes`.
   */
  minutesPerReuse(rank: number, patienceMinutes: number): number;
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
  const rates = recentRates(counts);
  const likeness = memoizeOne(() => likenessToNow(rates, stepMinutes, jobsPerStep));
  const curves = new Map<number, Float64Array>();
  return {
    jobsPerHour: ((rates.at(-1) ?? 0) * 60) / stepMinutes,
    minutesPerReuse(rank, patienceMinutes) {
      const curve =
        curves.get(rank) ??
        reuseCurve(counts, likeness(), (rank - 1) * jobsPerStep, slackMinutes / stepMinutes);
      curves.set(rank, curve);
      const steps = Math.min(curve.length - 1, Math.floor(patienceMinutes / stepMinutes));
      return (curve[steps] ?? Number.POSITIVE_INFINITY) * stepMinutes;
    },
  };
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

function likenessToNow(rates: Float64Array, stepMinutes: number, jobsPerStep: number): Float64Array {
  const now = rates.length - 1;
  return rates.map((rate, step) => {
    const days = ((now - step) * stepMinutes) / DAY_MINUTES;
    const hourOfDay = Math.exp(Math.cos(2 * Math.PI * days) - 1);
    return ratio(rate + jobsPerStep, (rates[now] ?? 0) + jobsPerStep) * hourOfDay;
  });
}

function ratio(a: number, b: number): number {
  return a < b ? a / b : b / a;
}

const MAX_PATIENCE_STEPS = 96;

function reuseCurve(
  counts: readonly number[],
  likeness: Float64Array,
  servedPerStep: number,
  slackSteps: number,
): Float64Array {
  const steps = counts.length;
  const next = nextOverflows(counts, servedPerStep, servedPerStep * slackSteps);
  const ages = new Float64Array(steps);
  let last = Number.NEGATIVE_INFINITY;
  for (let step = 0, from = 0; step < steps; step++) {
    while (from <= step && (next[from] ?? steps) <= step) last = next[from++] ?? 0;
    ages[step] = Math.min(step - last, steps) + 2;
  }
  const age = last < 0 ? Number.POSITIVE_INFINITY : (ages[steps - 1] ?? 0);
  const reused = new Float64Array(MAX_PATIENCE_STEPS + 2);
  const ended = new Float64Array(MAX_PATIENCE_STEPS + 2);
  let atRisk = 0;
  for (let step = 0; step < steps - 1; step++) {
    const weight = (likeness[step] ?? 0) * ratio(ages[step] ?? 0, ages[steps - 1] ?? 0) ** 2;
    const overflow = next[step + 1] ?? steps;
    const gap = Math.min(Math.min(overflow, steps - 1) - step, MAX_PATIENCE_STEPS + 1);
    if (overflow < steps) reused[gap] = (reused[gap] ?? 0) + weight;
    ended[gap] = (ended[gap] ?? 0) + weight;
    atRisk += weight;
  }
  const curve = new Float64Array(MAX_PATIENCE_STEPS + 1).fill(Number.POSITIVE_INFINITY);
  let [unused, waited] = [1, 0];
  for (let gap = 1; gap <= MAX_PATIENCE_STEPS; gap++) {
    const hazard = ((reused[gap] ?? 0) + GUESS_WEIGHT / (age + gap)) / (atRisk + GUESS_WEIGHT);
    waited += unused * (1 - hazard / 2);
    unused *= 1 - hazard;
    atRisk -= ended[gap] ?? 0;
    curve[gap] = Math.min(curve[gap - 1] ?? 0, waited / (1 - unused));
  }
  return curve;
}

/** For each step, the first at which a queue that was empty before it would be longer than `limit`. */
function nextOverflows(counts: readonly number[], servedPerStep: number, limit: number): Int32Array {
  const steps = counts.length;
  const net = new Float64Array(steps + 1);
  for (let step = 0; step < steps; step++)
    net[step + 1] = (net[step] ?? 0) + (counts[step] ?? 0) - servedPerStep;
  const next = new Int32Array(steps + 1).fill(steps);
  const records: number[] = [];
  for (let step = steps - 1; step >= 0; step--) {
    while (records.length > 0 && (net[(records[records.length - 1] ?? 0) + 1] ?? 0) <= (net[step + 1] ?? 0))
      records.pop();
    records.push(step);
    let first = next[step + 1] ?? steps;
    for (let index = records.length - 1; index >= 0 && (records[index] ?? 0) < first; index--) {
      if ((net[(records[index] ?? 0) + 1] ?? 0) - (net[step] ?? 0) > limit + 0.5) first = records[index] ?? 0;
    }
    next[step] = first;
  }
  return next;
}
