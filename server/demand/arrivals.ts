import { z } from "zod";
import { MINUTE_MS } from "@/server/core/clock";
import { figureSchema } from "@/server/db/facts";
import type { DemandReading } from "./types";

const WINDOW_MS = 15 * MINUTE_MS;

/** What one estimate of arrivals hands to the next. */
export const carriedSchema = z.object({
  /** Jobs that were seen to finish and that the count's average rate has yet to account for. */
  unaccountedJobs: figureSchema,
  /** The jobs in the 15-minute count, as their age in milliseconds and their number. Absent until it is known. */
  finishes: z.array(z.tuple([figureSchema, figureSchema])).optional(),
});

type Carried = z.infer<typeof carriedSchema>;
type Finishes = NonNullable<Carried["finishes"]>;

export interface Arrivals extends Carried {
  jobs: number;
}

/** Whatever the first reading finds in the queue has arrived, as far as the record can tell. */
export function firstArrivals(reading: DemandReading): Arrivals {
  return { jobs: ownWork(reading).jobs, unaccountedJobs: 0 };
}

/**
 * Queues report levels, not arrivals, so these are the queue's growth plus what was finished meanwhile. A fall of the
 * queue, or jobs that are new to the 15-minute completion count, show finished jobs at once. The count's average rate
 * shows any that those miss, but late, so what was seen at once is carried and is not counted again.
 */
export function arrivalsBetween(
  before: DemandReading,
  now: DemandReading,
  elapsedMs: number,
  { unaccountedJobs, finishes }: Carried,
): Arrivals {
  const last = ownWork(before);
  const { jobs, completedLast15m } = ownWork(now);
  const growth = jobs - last.jobs;
  if (completedLast15m === null) return { jobs: Math.max(0, growth), unaccountedJobs: 0 };

  const spanMs = Math.min(Math.max(0, elapsedMs), WINDOW_MS);
  const earlier = (finishes ?? spread(last.completedLast15m ?? completedLast15m, WINDOW_MS))
    .map(([ageMs, count]): Finishes[number] => [ageMs + spanMs, count])
    .filter(([ageMs]) => ageMs < WINDOW_MS);
  const fresh = Math.max(0, completedLast15m - earlier.reduce((total, [, count]) => total + count, 0));
  const seen = Math.max(-growth, fresh);
  const unseen = (completedLast15m * spanMs) / WINDOW_MS - seen - unaccountedJobs;
  return {
    jobs: growth + seen + Math.max(0, unseen),
    // Jobs that were cancelled never show as finished, so no more is carried than the count can still explain.
    unaccountedJobs: Math.min(Math.max(0, -unseen), completedLast15m),
    finishes: [...earlier, ...spread(fresh, spanMs)],
  };
}

/** Takes jobs that finished at unknown times in a span to have finished evenly, minute by minute. */
function spread(jobs: number, spanMs: number): Finishes {
  const parts = jobs > 0 ? Math.max(1, Math.round(spanMs / MINUTE_MS)) : 0;
  return Array.from({ length: parts }, (_, part) => [part * MINUTE_MS, jobs / parts]);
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
