import type { Outlook } from "./assessment";
import { machineSource, rentalSource, type Source } from "./supply";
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
    source: { ...rentalSource(nextRental, experience), jobsPerHour: experience.fastestJobsPerHour },
    // With no offers the price is unknown. The real price is checked against the caps before anything is rented.
    dollarsPerHour: offers.at(-1)?.offer.dollarsPerHour ?? 0,
  };
  return (index) => {
    const listed = offers[index];
    if (!listed) return unseen;
    const source = rentalSource(listed, experience);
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
