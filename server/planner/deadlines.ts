import { counted, duration } from "@/server/core/format";
import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { waitingJobs } from "./memory";
import { type Additions, machinesToClear } from "./size";
import { jobsBy, type Source } from "./supply";
import type { Warning } from "./types";

/** Missing a deadline is costly, so the plan is to finish within this share of the time that is left. */
const MARGIN = 0.8;

/** Soonest first. The queue does not serve urgent jobs first, so the whole backlog may stand before each of them. */
function minutesToDeadlines({ demand }: Outlook): number[] {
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
  const helps = (index: number, inMinutes: number): boolean =>
    jobsBy(next(index).source, inMinutes * MARGIN).mean >= 1;
  const inMinutes = minutesToDeadlines(outlook).find((minutes) => helps(0, minutes));
  if (inMinutes === undefined) return { count: 0, inMinutes: 0 };
  let count = machinesToClear(waitingJobs(outlook.demand), inMinutes * MARGIN, sources, next);
  while (count > 0 && !helps(count - 1, inMinutes)) count--;
  return { count, inMinutes };
}

export function deadlineWarnings(outlook: Outlook, sources: readonly Source[]): Warning[] {
  const [inMinutes] = minutesToDeadlines(outlook);
  if (inMinutes === undefined) return [];
  const jobs = waitingJobs(outlook.demand);
  const done = sum(sources, (source) => jobsBy(source, inMinutes).mean);
  if (done >= jobs) return [];
  const message = `A deadline is ${duration(inMinutes)} away, and by then the fleet can finish about ${Math.floor(done)} of the ${counted(jobs, "job")} in the queue.`;
  return [{ code: "deadline_at_risk", message }];
}
