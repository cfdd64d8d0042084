import { counted, duration } from "@/server/core/format";
import type { Additions } from "./additions";
import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { waitingJobs } from "./memory";
import { jobsBy, type Source } from "./supply";
import type { Warning } from "./types";

/** Missing a deadline is costly, so the plan is to finish within this share of the time that is left. */
const MARGIN = 0.8;
/** A bound for the search, above any value that `max_instances` allows. */
const MAX_ADDITIONS = 10_000;

/** Soonest first. The queue does not serve urgent jobs first, so the whole backlog may stand before each of them. */
export function minutesToDeadlines({ demand }: Outlook): number[] {
  if (waitingJobs(demand) === 0) return [];
  const pending = demand.deadlines.filter(({ inMinutes, jobs }) => inMinutes > 0 && jobs > 0);
  return pending.map(({ inMinutes }) => inMinutes).sort((a, b) => a - b);
}

/**
 * How many machines to add, whatever they cost, to clear the backlog before the nearest deadline. A deadline that
 * would pass before a new machine could help is skipped here, and only raises a warning.
 */
export function machinesForDeadline(
  outlook: Outlook,
  sources: readonly Source[],
  next: Additions,
): { count: number; inMinutes: number } {
  const jobsOf = (index: number, inMinutes: number): number => jobsBy(next(index).source, inMinutes * MARGIN);
  const inMinutes = minutesToDeadlines(outlook).find((minutes) => jobsOf(0, minutes) >= 1);
  if (inMinutes === undefined) return { count: 0, inMinutes: 0 };
  let left = waitingJobs(outlook.demand) - jobsDone(outlook, sources, inMinutes * MARGIN);
  let count = 0;
  while (left > 0 && count < MAX_ADDITIONS) left -= jobsOf(count++, inMinutes);
  while (count > 0 && jobsOf(count - 1, inMinutes) < 1) count--;
  return { count, inMinutes };
}

function jobsDone({ demand }: Outlook, sources: readonly Source[], minutes: number): number {
  return (demand.ownJobsPerHour * minutes) / 60 + sum(sources, (source) => jobsBy(source, minutes));
}

export function deadlineWarnings(outlook: Outlook, sources: readonly Source[]): Warning[] {
  const [inMinutes] = minutesToDeadlines(outlook);
  if (inMinutes === undefined) return [];
  const jobs = waitingJobs(outlook.demand);
  const done = jobsDone(outlook, sources, inMinutes);
  if (done >= jobs) return [];
  const message = `A deadline is ${duration(inMinutes)} away, and by then the fleet can finish about ${Math.floor(done)} of the ${counted(jobs, "job")} in the queue.`;
  return [{ code: "deadline_at_risk", message }];
}
