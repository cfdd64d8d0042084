/** Jobs counted in equal steps of time, each at the moment that we first heard of it. */
export interface Arrivals {
  stepMinutes: number;
  /** The finished steps, oldest first. */
  counts: readonly number[];
  openMinutes: number;
  openJobs: number;
}

/** A spell is the time that a rental is planned for. It is counted in this many steps. */
export const STEPS_PER_SPELL = 8;
/** How many steps are kept: a little over two weeks at the default wait target. */
const MAX_STEPS = 1_400;

export function noArrivals(stepMinutes: number): Arrivals {
  return { stepMinutes, counts: [], openMinutes: 0, openJobs: 0 };
}

/** Spreads `jobs` evenly over the elapsed time. A negative number corrects an earlier estimate that was too high. */
export function recordArrivals(arrivals: Arrivals, jobs: number, elapsedMinutes: number): Arrivals {
  const { stepMinutes } = arrivals;
  if (elapsedMinutes > MAX_STEPS * stepMinutes) return noArrivals(stepMinutes);
  const closed: number[] = [];
  let { openMinutes, openJobs } = arrivals;
  let minutesLeft = elapsedMinutes;
  let jobsLeft = jobs;
  while (openMinutes + minutesLeft >= stepMinutes) {
    const share = (jobs * (stepMinutes - openMinutes)) / elapsedMinutes;
    closed.push(Math.max(0, Math.round((openJobs + share) * 10) / 10));
    jobsLeft -= share;
    minutesLeft -= stepMinutes - openMinutes;
    openMinutes = 0;
    openJobs = 0;
  }
  return {
    stepMinutes,
    counts: closed.length > 0 ? [...arrivals.counts, ...closed].slice(-MAX_STEPS) : arrivals.counts,
    openMinutes: openMinutes + minutesLeft,
    openJobs: openJobs + jobsLeft,
  };
}

/** Recounts the history in steps of a new length, so that a change of settings does not erase it. */
export function withStep(arrivals: Arrivals, stepMinutes: number): Arrivals {
  const recent = arrivals.counts.slice(-Math.ceil((MAX_STEPS * stepMinutes) / arrivals.stepMinutes));
  const closed = recent.reduce(
    (result, jobs) => recordArrivals(result, jobs, arrivals.stepMinutes),
    noArrivals(stepMinutes),
  );
  return recordArrivals(closed, arrivals.openJobs, arrivals.openMinutes);
}
