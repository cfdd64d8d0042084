import { groupBy, sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { noticeMinutes, spellMinutes } from "./horizons";
import { waitingJobs } from "./memory";
import type { Batch } from "./schedule";

/** The jobs that a machine rented now could matter to, in the order in which they will be served. */
export function knownBatches(outlook: Outlook, withinMinutes: number): Batch[] {
  const { policy } = outlook;
  const claimed = { jobs: claimedJobs(outlook), fromMinutes: 0, dueMinutes: policy.waitTargetMinutes };
  return [
    ...(claimed.jobs > 0 ? [claimed] : []),
    ...waitingBatches(outlook),
    ...upcomingBatches(outlook, withinMinutes),
  ];
}

const FORECAST_BATCHES = 3;

/** Unannounced jobs that are expected so soon that a machine rented on their arrival would be too late. */
export function forecastBatches(outlook: Outlook): Batch[] {
  const { policy, forecast } = outlook;
  const notice = noticeMinutes(outlook);
  const minutes = spellMinutes(outlook) - policy.waitTargetMinutes - notice;
  const jobs = minutes > 0 ? (forecast.likelyJobsPerHour() * minutes) / 60 : 0;
  if (jobs < 1) return [];
  return Array.from({ length: FORECAST_BATCHES }, (_, index) => {
    const fromMinutes = notice + (minutes * (index + 0.5)) / FORECAST_BATCHES;
    return { jobs: jobs / FORECAST_BATCHES, fromMinutes, dueMinutes: fromMinutes + policy.waitTargetMinutes };
  });
}

/** Jobs that count as running but have not begun, because a worker claims several and does them in turn. */
function claimedJobs({ demand, fleet }: Outlook): number {
  const workers = fleet.ready.length + fleet.draining.length + Number(demand.ownJobsPerHour > 0);
  return Math.max(0, demand.running - workers);
}

function waitingBatches({ demand, policy, memory }: Outlook): Batch[] {
  const waiting = waitingJobs(demand);
  const byTarget = groupBy(
    demand.backlog.filter((backlog) => backlog.waiting > 0),
    ({ type }) =>
      (type !== null &&
        Object.hasOwn(policy.waitTargetMinutesByType, type) &&
        policy.waitTargetMinutesByType[type]) ||
      policy.waitTargetMinutes,
  );
  const batches: Batch[] = [];
  for (const [targetMinutes, backlogs] of byTarget) {
    const share = sum(backlogs, (backlog) => backlog.waiting) / waiting;
    const oldest = Math.max(
      ...backlogs.map((backlog) => backlog.oldestWaitMinutes ?? Number.POSITIVE_INFINITY),
    );
    for (const { jobs, ageMinutes } of memory.queue) {
      batches.push({
        jobs: jobs * share,
        fromMinutes: 0,
        dueMinutes: targetMinutes - Math.min(ageMinutes, oldest),
      });
    }
  }
  return byTarget.size > 1 ? batches.sort((a, b) => a.dueMinutes - b.dueMinutes) : batches;
}

const UPCOMING_BATCHES = 16;

export function upcomingBatches({ demand, policy }: Outlook, withinMinutes: number): Batch[] {
  if (demand.upcoming.length === 0) return [];
  const slots = new Float64Array(UPCOMING_BATCHES + 1);
  const widthMinutes = withinMinutes / UPCOMING_BATCHES;
  for (const { inMinutes, jobs } of demand.upcoming) {
    const slot = Math.max(0, Math.round(inMinutes / widthMinutes));
    if (inMinutes <= withinMinutes) slots[slot] = (slots[slot] ?? 0) + jobs;
  }
  const batches: Batch[] = [];
  slots.forEach((jobs, slot) => {
    const fromMinutes = slot * widthMinutes;
    if (jobs > 0) batches.push({ jobs, fromMinutes, dueMinutes: fromMinutes + policy.waitTargetMinutes });
  });
  return batches;
}
