import { sum } from "./arithmetic";

/** Waiting jobs that arrived at about the same time. */
export interface Cohort {
  ageMinutes: number;
  jobs: number;
}

export interface QueueReading {
  waiting: number;
  oldestWaitMinutes: number | null;
  /** An estimate of the jobs that left the queue since the last reading. */
  started: number;
  elapsedMinutes: number;
}

/** Waiting jobs are grouped by age into about this many cohorts. */
const COHORTS = 24;

/**
 * Estimates the age of every waiting job, oldest first. A queue reports only its length and perhaps its oldest
 * job, so this follows it from reading to reading and assumes first in, first out.
 */
export function followQueue(
  before: readonly Cohort[],
  reading: QueueReading,
  targetMinutes: number,
): Cohort[] {
  const { waiting, oldestWaitMinutes, started, elapsedMinutes } = reading;
  if (waiting <= 0) return [];
  const aged = before.map(({ ageMinutes, jobs }) => ({ ageMinutes: ageMinutes + elapsedMinutes, jobs }));
  const widthMinutes = Math.max(targetMinutes, oldestWaitMinutes ?? 0, aged[0]?.ageMinutes ?? 0) / COHORTS;
  // If the queue is shorter than expected, earlier readings overestimated the jobs started, and so counted
  // arrivals that never happened. Those are taken off the young end.
  const unexplained = Math.max(0, sum(aged, (cohort) => cohort.jobs) - started - waiting);
  const imagined = Math.min(unexplained, started);
  const real = withoutFirst(aged.toReversed(), imagined).reverse();
  const left = withoutFirst(real, started + unexplained - imagined).filter(
    (cohort) => oldestWaitMinutes === null || cohort.ageMinutes <= oldestWaitMinutes + widthMinutes,
  );
  const arrived = waiting - sum(left, (cohort) => cohort.jobs);
  const sinceMinutes = left.length > 0 ? elapsedMinutes : (oldestWaitMinutes ?? elapsedMinutes);
  return merged([...left, ...spread(arrived, sinceMinutes, widthMinutes)], widthMinutes);
}

function withoutFirst(cohorts: Cohort[], count: number): Cohort[] {
  const kept: Cohort[] = [];
  let toRemove = count;
  for (const cohort of cohorts) {
    if (cohort.jobs > toRemove) kept.push({ ...cohort, jobs: cohort.jobs - toRemove });
    toRemove = Math.max(0, toRemove - cohort.jobs);
  }
  return kept;
}

function spread(jobs: number, overMinutes: number, widthMinutes: number): Cohort[] {
  if (jobs < 1e-6) return [];
  const parts = Math.max(1, Math.min(COHORTS, Math.floor(jobs), Math.round(overMinutes / widthMinutes)));
  return Array.from({ length: parts }, (_, index) => ({
    ageMinutes: (overMinutes * (parts - index - 0.5)) / parts,
    jobs: jobs / parts,
  }));
}

function merged(cohorts: Cohort[], widthMinutes: number): Cohort[] {
  const result: Cohort[] = [];
  for (const cohort of cohorts) {
    const last = result.at(-1);
    if (last && last.ageMinutes - cohort.ageMinutes < widthMinutes / 2) {
      last.ageMinutes += ((cohort.ageMinutes - last.ageMinutes) * cohort.jobs) / (last.jobs + cohort.jobs);
      last.jobs += cohort.jobs;
    } else result.push(cohort);
  }
  return result;
}
