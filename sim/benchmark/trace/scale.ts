/** Whole jobs by the minute, with remainders carried on. Without a mean, the volume stays as it is. */
export function wholeJobs(arrivals: readonly number[], meanJobsPerHour?: number): number[] {
  const total = arrivals.reduce((sum, jobs) => sum + jobs, 0);
  const factor =
    meanJobsPerHour === undefined || total === 0 ? 1 : (meanJobsPerHour * arrivals.length) / 60 / total;
  let seen = 0;
  let given = 0;
  return arrivals.map((jobs) => {
    seen += jobs;
    const whole = Math.floor(seen * factor + 1e-6) - given;
    given += whole;
    return whole;
  });
}
