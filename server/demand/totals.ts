import type { JobTypeCount, QueueWorker } from "./types";

/** Null if any part is unknown. */
export function totalOf(parts: readonly (number | null)[]): number | null {
  return parts.every((part) => part !== null) ? parts.reduce((sum, part) => sum + part, 0) : null;
}

export function oldestOf(rows: readonly JobTypeCount[]): number | null {
  const known = rows.flatMap((row) => row.oldestPendingSeconds ?? []);
  return known.length > 0 ? Math.max(...known) : null;
}

/** The jobs in the hands of the alive workers. Null unless the source gives the figure for each of them. */
export function jobsHeldBy(workers: readonly QueueWorker[] | null): number | null {
  return workers && totalOf(workers.filter(({ alive }) => alive).map(({ jobsHeld }) => jobsHeld));
}
