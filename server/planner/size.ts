import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { type Batch, Schedule } from "./schedule";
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

/** A bound for loops, above any value that `max_instances` allows. */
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
  // Offers beyond those we have seen are assumed to be fast. If that rents too few, the next plan adds more,
  // whereas renting too many cannot be undone.
  const unseen = {
    machine: null,
    source: { ...rentalSource(nextRental.prospect, experience), jobsPerHour: experience.fastestJobsPerHour },
    // With no offers the price is unknown. The real price is checked against the caps before anything is rented.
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

/** Whether its contract ends within two start-ups, which makes it time to rent its successor. */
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

/** The number of machines to add that gives the lowest total of start-ups (1 each) and the `cost` of late jobs. */
export function machinesToAdd(
  schedule: Schedule,
  next: Additions,
  cost: (lateJobs: number) => number,
  limit: number,
): number {
  // Jobs that are late already have raised `cost`, so they are not charged for again.
  const overdue = schedule.overdueJobs();
  let best = { count: 0, loss: cost(schedule.lateJobs() - overdue) };
  for (let count = 1; count <= limit && count < best.loss; count++) {
    schedule.add(next(count - 1).source);
    const loss = count + cost(schedule.lateJobs() - overdue);
    if (loss < best.loss) best = { count, loss };
  }
  return best.count;
}

/** How many machines to add for `jobs` to be done within `minutes`. */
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
