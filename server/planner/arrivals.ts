/** Jobs counted in equal steps of time, each at the moment that we first heard of it. */
export interface Arrivals {
  stepMinutes: number;
  /** The finished steps, oldest first. */
  counts: readonly number[];
  openMinutes: number;
  openJobs: number;
}

/** Two weeks and a little, at the default wait target. */
const MAX_STEPS = 1_400;

export function noArrivals(stepMinutes: number): Arrivals {
  return { stepMinutes, counts: [], openMinutes: 0, openJobs: 0 };
}

/** Spreads `jobs` evenly over the elapsed time. They are an estimate, so they may be negative. */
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

/** Keeps what was learnt when a change of settings changes the step. */
export function withStep(arrivals: Arrivals, stepMinutes: number): Arrivals {
  if (arrivals.stepMinutes === stepMinutes) return arrivals;
  const recent = arrivals.counts.slice(-Math.ceil((MAX_STEPS * stepMinutes) / arrivals.stepMinutes));
  const closed = recent.reduce(
    (result, jobs) => recordArrivals(result, jobs, arrivals.stepMinutes),
    noArrivals(stepMinutes),
  );
  return recordArrivals(closed, arrivals.openJobs, arrivals.openMinutes);
}
