import { counted, duration } from "@/server/core/format";
import { sum } from "./arithmetic";
import type { Outlook } from "./situation";
import { type Additions, machinesToClear } from "./size";
import { jobsBy, type Source } from "./supply";
import type { Warning } from "./types";

/** A missed deadline forfeits a deposit, so only this share of the time left is counted on. */
const MARGIN = 0.8;
const MAX_CHECKS = 32;

interface Checkpoint {
  inMinutes: number;
  /** All that are due by then. */
  jobs: number;
}

/** The queue does not serve urgent jobs first, so the whole backlog may stand before one of them. */
function checkpoints({ demand }: Outlook, backlog: number): Checkpoint[] {
  const pending = demand.deadlines.filter(({ inMinutes, jobs }) => inMinutes > 0 && jobs > 0);
  const stride = Math.ceil(pending.length / MAX_CHECKS);
  const result: Checkpoint[] = [];
  let jobs = 0;
  for (const [index, deadline] of pending.sort((a, b) => a.inMinutes - b.inMinutes).entries()) {
    jobs += deadline.jobs;
    if (index % stride === 0) result.push({ inMinutes: deadline.inMinutes, jobs });
    const last = result.at(-1);
    if (last) last.jobs = Math.max(0, backlog);
  }
  return result.filter((checkpoint) => checkpoint.jobs > 0 && jobs > 0);
}

/** Whatever they cost. A deadline that no new machine could be ready for is left to the warning. */
export function machinesForDeadlines(
  outlook: Outlook,
  backlog: number,
  sources: Source[],
  next: Additions,
): number {
  const counts = checkpoints(outlook, backlog).map(({ inMinutes, jobs }) => {
    const minutes = inMinutes * MARGIN;
    const reachable = (count: number): boolean => jobsBy(next(count).source, minutes).mean >= 1;
    let count = machinesToClear(jobs, minutes, sources, next);
    while (count > 0 && !reachable(count - 1)) count--;
    return count;
  });
  return Math.max(0, ...counts);
}

export function deadlineWarnings(outlook: Outlook, backlog: number, sources: Source[]): Warning[] {
  for (const { inMinutes, jobs } of checkpoints(outlook, backlog)) {
    const done = sum(sources, (source) => jobsBy(source, inMinutes).mean);
    if (done >= jobs) continue;
    const message = `A deadline is ${duration(inMinutes)} away, and by then the fleet can finish about ${Math.floor(done)} of the ${counted(jobs, "job")} in the queue.`;
    return [{ code: "deadline_at_risk", message }];
  }
  return [];
}
