import { groupBy, sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { waitingJobs } from "./memory";
import type { Backlog, Policy } from "./types";

/** Jobs that can start at one time and should start by another. */
export interface Batch {
  jobs: number;
  fromMinutes: number;
  dueMinutes: number;
}

export function targetMinutesOf({ type }: Backlog, policy: Policy): number {
  const byType = policy.waitTargetMinutesByType;
  return (type !== null && Object.hasOwn(byType, type) && byType[type]) || policy.waitTargetMinutes;
}

/** The shortest target of the jobs that wait, or the main target if none does. */
export function tightestTargetMinutes({ demand, policy }: Outlook): number {
  const waiting = demand.backlog.filter((backlog) => backlog.waiting > 0);
  if (waiting.length === 0) return policy.waitTargetMinutes;
  return Math.min(...waiting.map((backlog) => targetMinutesOf(backlog, policy)));
}

/** The notice that jobs give: how long before its arrival the average job is announced. */
export function noticeMinutes({ memory: { tally } }: Pick<Outlook, "memory">): number {
  return tally.noticeJobMinutes / Math.max(1, tally.jobs);
}

/** The jobs that wait, soonest due first, and then those that are announced. */
export function knownBatches(outlook: Outlook): Batch[] {
  const { waitTargetMinutes } = outlook.policy;
  return [
    ...waitingBatches(outlook),
    { jobs: claimedJobs(outlook), fromMinutes: 0, dueMinutes: waitTargetMinutes },
    ...outlook.demand.upcoming.map(({ jobs, inMinutes }) => ({
      jobs,
      fromMinutes: inMinutes,
      dueMinutes: Math.max(0, inMinutes) + waitTargetMinutes,
    })),
  ];
}

/** Jobs that count as running but have not begun, because a worker claims several and does them in turn. */
export function claimedJobs({ demand, fleet }: Outlook): number {
  const workers = fleet.ready.length + fleet.draining.length + Number(demand.ownJobsPerHour > 0);
  return Math.max(0, demand.running - workers);
}

function waitingBatches({ demand, policy, memory }: Outlook): Batch[] {
  const waiting = waitingJobs(demand);
  const byTarget = groupBy(
    demand.backlog.filter((backlog) => backlog.waiting > 0),
    (backlog) => targetMinutesOf(backlog, policy),
  );
  const batches: Batch[] = [];
  for (const [targetMinutes, backlogs] of byTarget) {
    const share = sum(backlogs, (backlog) => backlog.waiting) / waiting;
    const oldest = Math.max(
      ...backlogs.map((backlog) => backlog.oldestWaitMinutes ?? Number.POSITIVE_INFINITY),
    );
    for (const { jobs, ageMinutes } of memory.queue) {
      const dueMinutes = targetMinutes - Math.min(ageMinutes, oldest);
      // A job with time to spare is as good as one that arrives later and has the main target.
      batches.push({ jobs: jobs * share, fromMinutes: dueMinutes - policy.waitTargetMinutes, dueMinutes });
    }
  }
  return byTarget.size > 1 ? batches.sort((a, b) => a.dueMinutes - b.dueMinutes) : batches;
}
