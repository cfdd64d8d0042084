import type { QueueWorker } from "./types";

/** The jobs in the hands of the alive workers. Null unless the source gives the figure for each of them. */
export function jobsHeldBy(workers: readonly QueueWorker[] | null): number | null {
  const held = workers?.filter(({ alive }) => alive).map(({ jobsHeld }) => jobsHeld);
  return held?.every((jobs) => jobs !== null) ? held.reduce((sum, jobs) => sum + jobs, 0) : null;
}
