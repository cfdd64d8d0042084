import { MINUTE_MS } from "@/server/core/clock";
import type { DemandReading } from "./types";

const WINDOW_MS = 15 * MINUTE_MS;

export interface Arrivals {
  jobs: number;
  /** Jobs that have left the queue and that the completion count has yet to account for. */
  unaccountedJobs: number;
}

/**
 * Queues report levels, not arrivals, so these are the queue's growth plus what was finished meanwhile. The
 * 15-minute completion count lags; carrying the shortfall keeps its tail from being read as new work.
 */
export function arrivalsBetween(
  before: DemandReading,
  now: DemandReading,
  elapsedMs: number,
  unaccountedJobs: number,
): Arrivals {
  const current = ownWork(now);
  const growth = current.jobs - ownWork(before).jobs;
  if (current.completedLast15m === null) return { jobs: Math.max(0, growth), unaccountedJobs: 0 };

  const finished = (current.completedLast15m * Math.min(Math.max(0, elapsedMs), WINDOW_MS)) / WINDOW_MS;
  const net = growth + finished - unaccountedJobs;
  // Jobs that were cancelled never show as finished, so no more is carried than the count can still explain.
  return { jobs: Math.max(0, net), unaccountedJobs: Math.min(Math.max(0, -net), current.completedLast15m) };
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
