import { counted, duration } from "@/server/core/format";
import { clamp, sum } from "./arithmetic";
import { machinesForDeadlines } from "./deadlines";
import { waitingJobs } from "./memory";
import type { Batch } from "./schedule";
import type { Outlook } from "./situation";
import { type Additions, endsSoon, machinesToAdd, machinesToClear, scheduleOn } from "./size";
import { jobsBy, rentalSource, type Source } from "./supply";

/** A number of machines to add, and why. */
export interface Need {
  count: number;
  reason: string;
}

/** The largest of the needs: each is met by the same machines. */
export function greatestNeed(outlook: Outlook, batches: Batch[], sources: Source[], next: Additions): Need {
  const { demand, policy, fleet, experience } = outlook;
  const waiting = waitingJobs(demand);
  const serving = [...fleet.ready, ...fleet.starting];
  const lasting = serving.filter((machine) => !endsSoon(machine, outlook)).length;
  const jobs = sum(batches, (batch) => batch.jobs);
  // A machine with no job to take helps nobody, however late the others are.
  const useful = Math.max(0, Math.ceil(jobs - 1e-6) - fleet.starting.length);
  let need: Need = { count: 0, reason: "" };
  const consider = (count: number, reason: () => string): void => {
    if (count > need.count) need = { count, reason: reason() };
  };

  consider(
    policy.minInstances - lasting,
    () => `The minimum is ${counted(policy.minInstances, "machine")}, and ${lasting} will be there.`,
  );
  if (demand.blocked) {
    consider(1 - serving.length, () => "The waiting work is blocked, which holds one machine.");
    return need;
  }
  if (jobs === 0) return need;

  const schedule = scheduleOn(batches, sources);
  const late = schedule.lateJobs();
  const count = machinesToAdd(schedule, next, worthJobs(outlook), useful);
  consider(
    count,
    () =>
      `${describeWork(waiting, jobs)}; with ${counted(serving.length, "machine")} about ${Math.ceil(late)} would miss the ${duration(policy.waitTargetMinutes)} target.`,
  );
  if (sources.length === 0)
    consider(1, () => `${describeWork(waiting, jobs)}, and no machine is ready or starting.`);

  const clearMinutes = 1.5 * Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
  consider(
    Math.min(useful, machinesToClear(waiting, clearMinutes, sources, next)),
    () => `${describeWork(waiting, waiting)}, more than the fleet can clear in ${duration(clearMinutes)}.`,
  );
  consider(
    Math.min(useful, machinesForDeadlines(outlook, waiting, sources, next)),
    () => `${describeWork(waiting, waiting)}, and a deadline among them outranks cost.`,
  );
  if (waiting > 0)
    consider(
      fleet.draining.filter((_, index) => next(index).machine?.phase === "draining").length,
      () => `${describeWork(waiting, waiting)} again.`,
    );
  return need;
}

function describeWork(waiting: number, jobs: number): string {
  const more = Math.round(jobs - waiting);
  const head = `${counted(waiting, "job")} ${waiting === 1 ? "waits" : "wait"}`;
  return more > 0
    ? `${head} and ${more.toLocaleString("en-US")} more ${more === 1 ? "is" : "are"} claimed or on the way`
    : head;
}

/** How many jobs a rental must save from being late to be worth its cost. */
function worthJobs({ policy, experience, nextRental, memory }: Outlook): number {
  const minutes = Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
  const { mean } = jobsBy(rentalSource(nextRental.prospect, experience), minutes);
  const { jobs, lateJobs } = memory.tally;
  return mean * 0.3 * clamp(Math.exp((0.035 - lateJobs / Math.max(1, jobs)) * 50), 0.1, 2);
}
