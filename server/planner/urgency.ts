import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { minutesToDeadlines } from "./deadlines";
import { waitingJobs } from "./memory";
import type { Source } from "./supply";
import { targetMinutesOf } from "./work";

/** Work is near its target once it has waited for this share of it. */
const NEAR_SHARE = 0.9;
/** Gathering leaves time for this many start-ups, since the first may be slow or come to nothing. */
const SPARE_STARTUPS = 2;
/** It also leaves this share of the target, since the age of a job may be only an estimate. */
const SPARE_SHARE = 0.05;

/** How long the oldest job of each type has waited, and how long it may. */
function waits({ demand, policy, memory }: Outlook): { waitedMinutes: number; targetMinutes: number }[] {
  return demand.backlog
    .filter(({ waiting }) => waiting > 0)
    .map((backlog) => ({
      waitedMinutes: backlog.oldestWaitMinutes ?? memory.queue[0]?.ageMinutes ?? 0,
      targetMinutes: targetMinutesOf(backlog, policy),
    }));
}

/** The time that the waiting work needs over the time that it is allowed. An empty fleet counts as one rental. */
export function urgency(outlook: Outlook, sources: readonly Source[]): number {
  const { demand, experience, fleet } = outlook;
  const jobsPerHour = demand.ownJobsPerHour + sum(sources, (source) => source.jobsPerHour * source.chance);
  const firstMinutes = fleet.ready.length > 0 || demand.ownJobsPerHour > 0 ? 0 : experience.startupMinutes;
  const lastMinutes = firstMinutes + (60 * waitingJobs(demand)) / (jobsPerHour || experience.jobsPerHour);
  const [deadlineMinutes = Number.POSITIVE_INFINITY] = minutesToDeadlines(outlook);
  return Math.max(
    lastMinutes / deadlineMinutes,
    ...waits(outlook).map(
      (wait) => Math.max(wait.waitedMinutes + firstMinutes, lastMinutes) / wait.targetMinutes,
    ),
  );
}

export function isOverdue(outlook: Outlook): boolean {
  return waits(outlook).some((wait) => wait.waitedMinutes > wait.targetMinutes);
}

/** Whether a job is near its target, or a deadline leaves no time to replace a machine that is lost. */
export function isUrgent(outlook: Outlook): boolean {
  const [deadlineMinutes = Number.POSITIVE_INFINITY] = minutesToDeadlines(outlook);
  return (
    deadlineMinutes < (1 + SPARE_STARTUPS) * outlook.experience.startupMinutes + workMinutes(outlook) ||
    waits(outlook).some((wait) => wait.waitedMinutes >= NEAR_SHARE * wait.targetMinutes)
  );
}

/** For how long `gather_work` may put off the first rental, so that one machine still starts every job in time. */
export function gatherMinutes(outlook: Outlook): number | null {
  const { policy, demand, serving, experience } = outlook;
  if (!policy.gatherWork || serving.length > 0 || waitingJobs(demand) === 0) return null;
  const dueMinutes = Math.min(
    ...waits(outlook).map((wait) => (1 - SPARE_SHARE) * wait.targetMinutes - wait.waitedMinutes),
  );
  const minutes = dueMinutes - SPARE_STARTUPS * experience.startupMinutes - workMinutes(outlook);
  return minutes > 0 ? minutes : null;
}

/** How long the waiting work would take one machine. */
function workMinutes({ demand, experience }: Outlook): number {
  return (60 * waitingJobs(demand)) / experience.jobsPerHour;
}
