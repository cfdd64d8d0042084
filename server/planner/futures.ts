import memoizeOne from "memoize-one";
import { sum } from "./arithmetic";
import type { Arrivals } from "./arrivals";

const FUTURES = 16;
/** How far each future runs: a little over two spells. */
export const HORIZON_STEPS = 18;

const DAY_MINUTES = 1_440;
/** How busy the queue has been is measured three times, over about this many steps. */
const SPANS = [1, 4, 16] as const;
/** No two moments count as nearer than this, so that one close match does not supply every future. */
const LEAST_DISTANCE = 0.1;
/** That nothing more arrives counts as one moment at this distance, so a new queue's first batch is not a pattern. */
const SILENCE_DISTANCE = 0.5;

/** The rate of arrivals over the last few steps. */
export function arrivalsPerHour({ counts, stepMinutes }: Arrivals): number {
  const recent = counts.slice(-SPANS[1]);
  return (sum(recent, (jobs) => jobs) * 60) / stepMinutes / Math.max(1, recent.length);
}

/**
 * Equally likely futures, as the jobs that arrive in each step. Each is what followed a past moment, and moments are
 * drawn by how like the present they are: in how busy the queue had been, and in the time of day. Fewer jobs in a
 * step than `few` count as nearly none.
 */
export function drawFutures(arrivals: Arrivals, few: number): (readonly number[])[] {
  const { counts } = arrivals;
  const likeness = runningLikeness(arrivals, Math.max(1, Math.round(few)));
  const share = ((likeness.at(-1) ?? 0) + HORIZON_STEPS / SILENCE_DISTANCE ** 2) / FUTURES;
  const futures: number[][] = [];
  for (let moment = 0; moment < counts.length; moment++) {
    while ((futures.length + 0.5) * share < (likeness[moment] ?? 0))
      futures.push(counts.slice(moment, moment + HORIZON_STEPS));
  }
  while (futures.length < FUTURES) futures.push([]);
  return futures;
}

const rememberedMoments = memoizeOne(describeMoments);

/** The running total, from the oldest moment on, of each moment's likeness to the present. */
function runningLikeness({ counts, stepMinutes, openJobs, openMinutes }: Arrivals, few: number): number[] {
  const { moments, rates } = rememberedMoments(counts, stepMinutes, few);
  const [short, medium, long] = SPANS.map((span, index) => {
    const rate = rates[index] ?? 0;
    return Math.log(few + Math.max(0, rate + (openJobs - (rate * openMinutes) / stepMinutes) / span));
  }) as [number, number, number];
  let total = 0;
  return moments.map((moment) => {
    const distance =
      LEAST_DISTANCE +
      (moment.short - short) ** 2 +
      (moment.medium - medium) ** 2 +
      (moment.long - long) ** 2 +
      moment.timeOfDayGap;
    total += moment.knownSteps / (distance * distance);
    return total;
  });
}

interface Moment {
  /** The logarithm of the rate of arrivals before it, over each of the `SPANS`. */
  short: number;
  medium: number;
  long: number;
  /** 0 at the present time of day, and 1 twelve hours from it. */
  timeOfDayGap: number;
  /** What followed a recent moment is only partly known, so it counts for less. */
  knownSteps: number;
}

function describeMoments(
  counts: readonly number[],
  stepMinutes: number,
  few: number,
): { moments: Moment[]; rates: number[] } {
  let [short, medium, long] = [0, 0, 0];
  const moments = counts.map((jobs, step): Moment => {
    const stepsAgo = counts.length - step;
    const moment = {
      short: Math.log(few + short),
      medium: Math.log(few + medium),
      long: Math.log(few + long),
      timeOfDayGap: Math.sin((Math.PI * stepsAgo * stepMinutes) / DAY_MINUTES) ** 2,
      knownSteps: Math.min(HORIZON_STEPS, stepsAgo),
    };
    short += (jobs - short) / SPANS[0];
    medium += (jobs - medium) / SPANS[1];
    long += (jobs - long) / SPANS[2];
    return moment;
  });
  return { moments, rates: [short, medium, long] };
}
