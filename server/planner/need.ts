import { counted, duration } from "@/server/core/format";
import { type Additions, endsSoon } from "./additions";
import { clamp, sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { machinesForDeadline } from "./deadlines";
import { grow } from "./grow";
import { spellMinutes, waitingJobs } from "./memory";
import { cheapestFleet } from "./size";
import { jobsBy, type Source } from "./supply";
import { isSurging } from "./surge";
import type { Demand, Request } from "./types";
import { isOverdue } from "./urgency";
import { claimedJobs, tightestTargetMinutes } from "./work";

/** A number of machines to add, and why. */
export interface Need {
  count: number;
  reason: string;
}

const NO_NEED: Need = { count: 0, reason: "" };
/** Count up to this many machines past the cap, so that the plan can report that the cap is too low. */
const BEYOND_CAP = 10;
/** Nothing is rented for a job that is announced for later than this many start-ups from now. */
const SOON_STARTUPS = 2;
/** A rental cannot be undone, and the choice comes again in seconds, so it must save this share of a start-up. */
const MARGIN_SHARE = 0.1;

/**
 * The machines to add for the wait target. While the last plan's request goes unanswered and nothing changes, it is
 * made again as it was, so that a proposal stands still while the operator reads it.
 */
export function needForTarget(outlook: Outlook, sources: readonly Source[], next: Additions): Request | null {
  const { policy, demand, fleet, memory } = outlook;
  if (demand.blocked) return null;
  const situation = (): string =>
    JSON.stringify([
      [memory.reading?.waiting, demand.running, memory.reading?.upcoming, demand.ownJobsPerHour > 0],
      [fleet.ready.length, fleet.starting.length, policy.maxInstances],
      [policy.waitTargetMinutes, policy.waitTargetMinutesByType, policy.jobsPerHour, policy.startupMinutes],
    ]);
  if (memory.request && memory.request.situation === situation()) return memory.request;
  const need = cheapestAddition(outlook, sources, next);
  return need.count > 0 ? { ...need, situation: situation() } : null;
}

/** The machines that make the cheapest fleet, and one at least if jobs wait and none is up. */
function cheapestAddition(outlook: Outlook, sources: readonly Source[], next: Additions): Need {
  const { policy, demand, nextRental } = outlook;
  const limit = Math.min(jobsWithoutMachine(outlook), policy.maxInstances + BEYOND_CAP);
  if (limit < 1) return NO_NEED;
  const candidates = {
    fleetAt: (count: number): Source[] => {
      const fleet = [...sources];
      for (let index = 0; index < count; index++) fleet.push(next(index).source);
      return fleet;
    },
    limit,
    guess: clamp(machinesForYoungJobs(outlook, sources, next(0).source), 0, limit),
    marginDollars: MARGIN_SHARE * nextRental.setupDollars,
  };
  let choice = cheapestFleet(outlook, candidates);
  let count = grow(outlook, next, choice.count, "").added.length;
  if (count < choice.count) {
    // Going past a cap raises an alert and takes room from other pools, which a forecast alone should not do.
    const forKnownWork = cheapestFleet(outlook, { ...candidates, knownWorkOnly: true });
    if (forKnownWork.count > count) [choice, count] = [forKnownWork, forKnownWork.count];
  }
  const target = duration(tightestTargetMinutes(outlook));
  // Once jobs are past saving every fleet costs about the same, which must not strand them or hide that a cap binds.
  const { guess } = candidates;
  if (guess > count && (isOverdue(outlook) || grow(outlook, next, guess, "").limitedBy))
    return { count: guess, reason: `${describeWork(outlook)}, more than the fleet can start in ${target}.` };
  if (count > 0) {
    return { count, reason: `${describeWork(outlook)}. For the ${target} target, ${choice.sums(count)}.` };
  }
  const unserved = waitingJobs(demand) > 0 && sources.length === 0 && demand.ownJobsPerHour === 0;
  return unserved
    ? { count: 1, reason: `${describeWork(outlook)}, and no machine is ready or starting.` }
    : NO_NEED;
}

/** Roughly how many more like `rental` would start the jobs in sight in time, if none of them had waited yet. */
function machinesForYoungJobs(outlook: Outlook, sources: readonly Source[], rental: Source): number {
  const soon = announcedSoon(outlook);
  const jobs = waitingJobs(outlook.demand) + sum(soon, (batch) => batch.jobs);
  const meanInMinutes = sum(soon, (batch) => batch.jobs * batch.inMinutes) / Math.max(1, jobs);
  const jobsOf = (source: Source): number => jobsBy(source, meanInMinutes + outlook.policy.waitTargetMinutes);
  return Math.ceil((jobs - sum(sources, jobsOf)) / (1 + jobsOf(rental)));
}

function announcedSoon({ demand, experience }: Outlook): Demand["upcoming"] {
  return demand.upcoming.filter(({ inMinutes }) => inMinutes <= SOON_STARTUPS * experience.startupMinutes);
}

/** What must be added whatever it costs: for the minimum, for a deadline, and to take back a drain. */
export function firmNeeds(outlook: Outlook, sources: readonly Source[], next: Additions): Need[] {
  const { policy, demand, fleet, serving } = outlook;
  const needs: Need[] = [];
  const add = (count: number, reason: () => string): void => {
    if (count > 0) needs.push({ count, reason: reason() });
  };
  const lasting = sum(serving, (machine) => Number(!endsSoon(machine, outlook)));
  add(
    policy.minInstances - lasting,
    () => `The minimum is ${counted(policy.minInstances, "machine")}, and ${lasting} will be there.`,
  );
  if (demand.blocked) add(1 - serving.length, () => "The waiting work is blocked, which holds one machine.");
  else if (waitingJobs(demand) > 0) {
    add(
      isSurging(outlook, outlook.memory, demand)
        ? Math.min(policy.maxInstances - serving.length, jobsWithoutMachine(outlook))
        : 0,
      () =>
        `${describeWork(outlook)}, and for ${duration(outlook.memory.surgeMinutes)} they have come faster than all ${counted(policy.maxInstances, "machine")} allowed could work. Heavy streams on this queue have lasted ${duration(spellMinutes(outlook))} or more.`,
    );
    const deadline = machinesForDeadline(outlook, sources, next);
    add(
      Math.min(waitingJobs(demand) - fleet.starting.length, deadline.count),
      () => `${describeWork(outlook)}, and a deadline in ${duration(deadline.inMinutes)} outranks cost.`,
    );
    add(
      fleet.draining.filter((_, index) => next(index).machine?.phase === "draining").length,
      () => `${describeWork(outlook)} again.`,
    );
  }
  return needs;
}

/**
 * A machine is rented only for a job that is known, and that no starting or idle machine will take. No other machine
 * can take a claimed job, so those count only by holding up the rest.
 */
function jobsWithoutMachine(outlook: Outlook): number {
  const { demand, fleet } = outlook;
  const open = waitingJobs(demand) + sum(announcedSoon(outlook), ({ jobs }) => jobs);
  const free = fleet.starting.length + sum(fleet.ready, (machine) => Number(machine.jobsHeld === 0));
  return open > 0 ? Math.ceil(open + claimedJobs(outlook) - free) : 0;
}

export function describeWork(outlook: Outlook): string {
  const waiting = counted(waitingJobs(outlook.demand), "job waits", "jobs wait");
  const more = claimedJobs(outlook) + sum(outlook.demand.upcoming, ({ jobs }) => jobs);
  return more > 0 ? `${waiting} and ${counted(more, "more is", "more are")} claimed or announced` : waiting;
}
