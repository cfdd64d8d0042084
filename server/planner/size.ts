import { sum } from "./arithmetic";
import { type Batch, Schedule } from "./schedule";
import type { Outlook } from "./situation";
import { jobsBy, machineSource, rentalSource, type Source, workingSource } from "./supply";
import type { Machine } from "./types";

/** One more machine: a draining or stopped one of ours, or a rental. */
export interface Addition {
  machine: Machine | null;
  source: Source;
  /** What it adds to the hourly bill. */
  dollarsPerHour: number;
}

/** The n-th machine to add. Ours come first: they are quicker and need no downloads. */
export type Additions = (index: number) => Addition;

/** Above the highest `max_instances`, so it bounds only the loop. */
const MAX_ADDITIONS = 10_000;

export function additions(outlook: Outlook): Additions {
  const { fleet, experience } = outlook;
  const ours = [...fleet.draining, ...fleet.stopped].filter(
    (machine) => !machine.held && canReturn(machine, outlook),
  );
  const rental = rentals(outlook);
  return (index) => {
    const machine = ours[index];
    if (machine) {
      const dollarsPerHour =
        machine.phase === "stopped" ? machine.dollarsPerHour - machine.diskDollarsPerHour : 0;
      return { machine, source: machineSource(machine, experience), dollarsPerHour };
    }
    return rental(index - ours.length);
  };
}

export function rentals({ offers, nextRental, experience }: Outlook): Additions {
  // Past the offers in hand it hopes for the best: the next search corrects too few, and nothing corrects too many.
  const unseen = {
    machine: null,
    source: { ...rentalSource(nextRental.prospect, experience), jobsPerHour: experience.fastestJobsPerHour },
    // With no offer at all the price is unknown, and the gate will judge the real one.
    dollarsPerHour: offers.at(-1)?.offer.dollarsPerHour ?? 0,
  };
  return (index) => {
    const listed = offers[index];
    if (!listed) return unseen;
    const source = rentalSource(listed.prospect, experience);
    return { machine: null, source, dollarsPerHour: listed.offer.dollarsPerHour };
  };
}

/** Whether a draining or stopped machine could be put back to work. */
export function canReturn(machine: Machine, outlook: Outlook): boolean {
  return !machine.startRefused && !endsSoon(machine, outlook);
}

/** Its contract ends about when a machine rented now would be sure to be ready. */
export function endsSoon(machine: Machine, { experience }: Pick<Outlook, "experience">): boolean {
  return machine.contractMinutesLeft !== null && machine.contractMinutesLeft < 2 * experience.startupMinutes;
}

export function sourcesOf(machines: readonly Machine[], { demand, experience }: Outlook): Source[] {
  const sources = machines.map((machine) => machineSource(machine, experience));
  return demand.ownJobsPerHour > 0 ? [workingSource(demand.ownJobsPerHour), ...sources] : sources;
}

export function scheduleOn(batches: readonly Batch[], sources: readonly Source[]): Schedule {
  const schedule = new Schedule(batches);
  for (const source of sources) schedule.add(source);
  return schedule;
}

/** The number to add that makes their start-ups, and the `cost` of the jobs that are still late, the least. */
export function machinesToAdd(
  schedule: Schedule,
  next: Additions,
  cost: (lateJobs: number) => number,
  limit: number,
): number {
  // Those that are late already are in the tally that sets the cost, and must not count twice.
  const overdue = schedule.overdueJobs();
  let best = { count: 0, loss: cost(schedule.lateJobs() - overdue) };
  for (let count = 1; count <= limit && count < best.loss; count++) {
    schedule.add(next(count - 1).source);
    const loss = count + cost(schedule.lateJobs() - overdue);
    if (loss < best.loss) best = { count, loss };
  }
  return best.count;
}

/** How many machines to add for every batch to be done by `minutes`. */
export function machinesToClear(
  jobs: number,
  minutes: number,
  sources: readonly Source[],
  next: Additions,
): number {
  let left = jobs - sum(sources, (source) => jobsBy(source, minutes).mean);
  let count = 0;
  while (left > 0 && count < Math.min(jobs, MAX_ADDITIONS))
    left -= jobsBy(next(count++).source, minutes).mean;
  return count;
}
