import { counted, duration } from "@/server/core/format";
import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { forecastBatches, knownBatches } from "./batches";
import { machinesForDeadline } from "./deadlines";
import { spellMinutes } from "./horizons";
import { standbyMachines } from "./keep";
import { graceMinutes, lateCost } from "./lateness";
import { waitingJobs } from "./memory";
import type { Batch } from "./schedule";
import { type Additions, endsSoon, machinesToAdd, machinesToClear, scheduleOn } from "./size";
import { jobsBy, type Source } from "./supply";
import { isNewWave, isSurging } from "./surge";

/** A number of machines to add, and why. */
export interface Need {
  count: number;
  reason: string;
}

const NONE: Need = { count: 0, reason: "" };
/**
 * Even jobs that are already late must be cleared within this many times the period that a rental is planned for.
 */
const SPELLS_TO_CLEAR = 1.5;
/** Count up to this many machines past the cap, so that the plan can report that the cap is too low. */
const BEYOND_CAP = 10;

/** The largest of the needs, since the same machines meet them all. */
export function greatestNeed(outlook: Outlook, sources: readonly Source[], next: Additions): Need {
  const needs = outlook.demand.blocked
    ? [forMinimum(outlook), forBlockedWork(outlook)]
    : [
        forMinimum(outlook),
        forTarget(outlook, sources, next),
        ...forBacklog(outlook, sources, next),
        forStandby(outlook),
        forSurge(outlook),
      ];
  return needs.reduce((greatest, each) => (each.count > greatest.count ? each : greatest), NONE);
}

function need(count: number, reason: () => string): Need {
  return count > 0 ? { count, reason: reason() } : NONE;
}

function forMinimum(outlook: Outlook): Need {
  const { policy, serving } = outlook;
  const lasting = sum(serving, (machine) => Number(!endsSoon(machine, outlook)));
  return need(
    policy.minInstances - lasting,
    () => `The minimum is ${counted(policy.minInstances, "machine")}, and ${lasting} will be there.`,
  );
}

function forBlockedWork({ serving }: Outlook): Need {
  return need(1 - serving.length, () => "The waiting work is blocked, which holds one machine.");
}

function forTarget(outlook: Outlook, sources: readonly Source[], next: Additions): Need {
  const { policy, fleet, serving } = outlook;
  const known = batchesToRentFor(outlook, sources);
  const grace = graceMinutes(outlook);
  // Under a limit on idling, a machine rented on a forecast alone would only be released and rented again.
  const heedsForecast = policy.maxIdleMinutes === null || waitingJobs(outlook.demand) > 0;
  const batches = [...known, ...(heedsForecast ? forecastBatches(outlook) : [])].map((batch) => ({
    ...batch,
    dueMinutes: batch.dueMinutes + grace,
  }));
  const jobs = sum(batches, (batch) => batch.jobs);
  if (jobs === 0) return NONE;

  const schedule = scheduleOn(batches, sources);
  const late = schedule.lateJobs();
  const cost = lateCost(outlook);
  // A machine with no job to take helps nobody, however late the others are.
  const useful = Math.min(Math.ceil(jobs - 1e-6) - fleet.starting.length, policy.maxInstances + BEYOND_CAP);
  const count = machinesToAdd(schedule, next, cost, useful);
  if (count === 0 && sources.length === 0 && known.length > 0)
    return need(1, () => `${describeWork(outlook, jobs)}, and no machine is ready or starting.`);
  if (isNewWave(outlook, count) && serving.length + count < policy.maxInstances)
    return need(
      policy.maxInstances - serving.length,
      () =>
        `${describeWork(outlook, jobs)}; the burst is still growing and needs ${serving.length + count} of the ${counted(policy.maxInstances, "machine")} allowed, so the rest could not be rented in time for more.`,
    );
  return need(
    count,
    () =>
      `${describeWork(outlook, jobs)}; with ${counted(serving.length, "machine")} about ${Math.ceil(late)} would miss the ${duration(policy.waitTargetMinutes)} target.`,
  );
}

/**
 * The jobs to rent for now. Announced jobs count once they are a median start-up away, since being a minute early
 * costs about as much as being a minute late.
 */
function batchesToRentFor(outlook: Outlook, sources: readonly Source[]): Batch[] {
  const { startupMinutes } = outlook.experience;
  const near = knownBatches(outlook, startupMinutes);
  if (outlook.demand.upcoming.length === 0) return near;
  // If new machines will be busy as soon as they are ready, renting early wastes nothing, so look further ahead.
  const findsWork =
    sum(near, (batch) => batch.jobs) > sum(sources, (source) => jobsBy(source, startupMinutes).mean);
  return findsWork ? knownBatches(outlook, 2 * startupMinutes) : near;
}

function forBacklog(outlook: Outlook, sources: readonly Source[], next: Additions): Need[] {
  const { demand, fleet } = outlook;
  const waiting = waitingJobs(demand);
  if (waiting === 0) return [];
  const useful = waiting - fleet.starting.length;
  const clearMinutes = SPELLS_TO_CLEAR * spellMinutes(outlook);
  const deadline = machinesForDeadline(outlook, sources, next);
  return [
    need(
      Math.min(useful, machinesToClear(waiting, clearMinutes, sources, next)),
      () => `${describeWork(outlook)}, more than the fleet can clear in ${duration(clearMinutes)}.`,
    ),
    need(
      Math.min(useful, deadline.count),
      () => `${describeWork(outlook)}, and a deadline in ${duration(deadline.inMinutes)} outranks cost.`,
    ),
    need(
      fleet.draining.filter((_, index) => next(index).machine?.phase === "draining").length,
      () => `${describeWork(outlook)} again.`,
    ),
  ];
}

function forSurge(outlook: Outlook): Need {
  const { policy, serving, memory } = outlook;
  return need(
    isSurging(outlook) ? policy.maxInstances - serving.length : 0,
    () =>
      `${describeWork(outlook)}, and for ${duration(memory.surgeMinutes)} they have come faster than all ${counted(policy.maxInstances, "machine")} allowed could work.`,
  );
}

function forStandby(outlook: Outlook): Need {
  const { policy, experience, serving } = outlook;
  const wanted = standbyMachines(outlook);
  return need(
    wanted - serving.length,
    () =>
      `A start-up of ${duration(experience.startupMinutes)} is too slow for the ${duration(policy.waitTargetMinutes)} target, and past demand calls for ${counted(wanted, "machine")} standing ready.`,
  );
}

function describeWork({ demand }: Outlook, jobs = 0): string {
  const waiting = waitingJobs(demand);
  const more = Math.round(jobs - waiting);
  const head = `${counted(waiting, "job")} ${waiting === 1 ? "waits" : "wait"}`;
  return more > 0 ? `${head} and ${counted(more, "more is", "more are")} claimed or expected` : head;
}
