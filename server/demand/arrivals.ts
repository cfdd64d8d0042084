import { MINUTE_MS } from "@/server/core/clock";
import type { DemandReading } from "./types";

const WINDOW_MS = 15 * MINUTE_MS;

export interface Arrivals {
  jobs: number;
  /** Jobs that have left the queue and that the completion count has yet to account for. */
  unaccountedJobs: number;
}

/** Whatever the first reading finds in the queue has arrived, as far as the record can tell. */
export function firstArrivals(reading: DemandReading): Arrivals {
  return { jobs: ownWork(reading).jobs, unaccountedJobs: 0 };
}

/**
 * Queues report levels, not arrivals, so these are the queue's growth plus what was finished meanwhile. A fall of the
 * queue, or a rise of the 15-minute completion count, shows finished jobs at once. The count's average rate shows the
 * rest, but late, so what was seen at once is carried and is not counted again.
 */
export function arrivalsBetween(
  before: DemandReading,
  now: DemandReading,
  elapsedMs: number,
  unaccountedJobs: number,
): Arrivals {
  const last = ownWork(before);
  const { jobs, completedLast15m } = ownWork(now);
  const growth = jobs - last.jobs;
  if (completedLast15m === null) return { jobs: Math.max(0, growth), unaccountedJobs: 0 };

  const seen = Math.max(0, -growth, completedLast15m - (last.completedLast15m ?? completedLast15m));
  const byRate = (completedLast15m * Math.min(Math.max(0, elapsedMs), WINDOW_MS)) / WINDOW_MS;
  const unseen = byRate - seen - unaccountedJobs;
  return {
    jobs: growth + seen + Math.max(0, unseen),
    // Jobs that were cancelled never show as finished, so no more is carried than the count can still explain.
    unaccountedJobs: Math.min(Math.max(0, -unseen), completedLast15m),
  };
}

/** Counts the jobs without work that follows capacity, whose arrivals depend on the fleet's size. */
function ownWork(reading: DemandReading): { jobs: number; completedLast15m: number | null } {
  let jobs = reading.pending + (reading.running ?? 0);
  let completedLast15m = reading.completedLast15m;
  for (const count of reading.queue.filter(({ followsCapacity }) => followsCapacity)) {
    jobs -= count.pending + (count.running ?? 0);
    if (completedLast15m !== null) completedLast15m -= count.completedLast15m ?? 0;
  }
  return { jobs, completedLast15m };
}
