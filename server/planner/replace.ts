import { dollars, duration } from "@/server/core/format";
import { sum } from "./arithmetic";
import type { Outlook } from "./assessment";
import { dollarsPerJobOf, jobsPerHourOf } from "./experience";
import { arrivalsPerHour } from "./futures";
import { spellMinutes } from "./memory";
import type { Decision, Machine, PlannerMemory } from "./types";

const MAX_STAY_MINUTES = 1_440;
/** The offer's speed and the length of the stay are guesses, so the saving must repay the start-up many times. */
const MARGIN = 6;
/** When a host has raised its price the saving is more certain, so a smaller margin is enough. */
const REPRICED_MARGIN = 1.5;

/** A poor machine and its rival, which was rented to replace it. Both stay until the rival works. */
export interface Trial {
  incumbent: Machine;
  rival: Machine;
}

export function trialUnderWay({ memory: { replacement }, fleet }: Outlook): Trial | null {
  if (!replacement) return null;
  const incumbent = fleet.ready.find(({ id }) => id === replacement.machineId);
  const rival = [...fleet.ready, ...fleet.starting].find(({ id }) => id > replacement.newestId);
  return incumbent && rival ? { incumbent, rival } : null;
}

/** Destroys whichever of the two costs more per job, which may be the new one. Null until the new one is ready. */
export function settle(
  { incumbent, rival }: Trial,
  { experience }: Outlook,
): (Decision & { machineId: number }) | null {
  if (rival.phase !== "ready") return null;
  const cost = (machine: Machine): number => dollarsPerJobOf(machine, experience);
  const [kept, dropped] = cost(rival) < cost(incumbent) ? [rival, incumbent] : [incumbent, rival];
  if (dropped.held) return null;
  const reason = `It costs ${dollars(cost(dropped))} a job, and the machine that was compared with it ${dollars(cost(kept))}.`;
  return { kind: "destroy", machineId: dropped.id, cause: "replaced", reason };
}

/**
 * The machine to consider replacing: the costliest per job among those whose price has risen, or else among those
 * that have run long enough to suggest that the work will last.
 */
export function poorestMachine(outlook: Outlook): Machine | null {
  if (outlook.fleet.starting.length > 0) return null;
  const settledMinutes = spellMinutes(outlook);
  const free = outlook.fleet.ready.filter((machine) => !machine.held);
  return (
    free.findLast((machine) => machine.repriced) ??
    free.findLast((machine) => machine.minutesInPhase >= settledMinutes) ??
    null
  );
}

export interface Proposal {
  replacement: NonNullable<PlannerMemory["replacement"]>;
  reason: string;
}

/** Null unless the best offer would repay its start-up, with a margin, by replacing `machine`. */
export function proposeReplacement(machine: Machine, outlook: Outlook): Proposal | null {
  const {
    offers: [best],
    experience,
    fleet,
    memory,
    machines,
  } = outlook;
  if (!best) return null;
  const { offer, prospect, setupDollars } = best;
  // Work that has lasted so long is expected to last as long again.
  const stayMinutes = Math.min(
    Math.max(machine.minutesInPhase, spellMinutes(outlook)),
    MAX_STAY_MINUTES,
    machine.contractMinutesLeft ?? MAX_STAY_MINUTES,
    (offer.contractHoursLeft ?? MAX_STAY_MINUTES) * 60 - prospect.startupMinutes,
  );
  const load = Math.min(
    1,
    arrivalsPerHour(memory.arrivals) / sum(fleet.ready, (each) => jobsPerHourOf(each, experience)),
  );
  // A machine that is being kept pays its higher price whether or not it works.
  const jobs = ((machine.repriced ? 1 : load) * prospect.jobsPerHour * stayMinutes) / 60;
  const [now, then] = [dollarsPerJobOf(machine, experience), offer.dollarsPerHour / prospect.jobsPerHour];
  const saving = jobs * (now - then);
  if (saving <= setupDollars * (machine.repriced ? REPRICED_MARGIN : MARGIN)) return null;
  return {
    replacement: { machineId: machine.id, newestId: Math.max(...machines.map(({ id }) => id)) },
    reason: `A machine costs ${dollars(now)} a job and an offer ${dollars(then)}, which saves ${dollars(saving)} in ${duration(stayMinutes)} against ${dollars(setupDollars)} to start it. The old one stays until the new one works.`,
  };
}
