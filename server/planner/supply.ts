import { sum } from "./arithmetic";
import { type Experience, jobsPerHourOf } from "./experience";
import type { Appraisal } from "./offers";
import type { Machine } from "./types";

/** A source of capacity: a machine of ours, or a possible rental. */
export interface Source {
  jobsPerHour: number;
  dollarsPerHour: number;
  /** What is still to be paid before it works. */
  setupDollars: number;
  /** The chance that it ever becomes ready. */
  chance: number;
  /** Equally likely times until it is ready, shortest first; none if it is ready now. */
  readyInMinutes: readonly number[];
  endsInMinutes: number;
}

const NEVER = Number.POSITIVE_INFINITY;
/** A restart downloads nothing, and takes about this share of a first start-up. */
const RESTART_SHARE = 0.15;

export function rentalSource({ offer, prospect, setupDollars }: Appraisal, experience: Experience): Source {
  const chance = 1 - prospect.dudRate;
  return {
    jobsPerHour: prospect.jobsPerHour,
    dollarsPerHour: offer.dollarsPerHour,
    // An appraisal's figure is for each rental that works, and this is one try.
    setupDollars: setupDollars * chance,
    chance,
    readyInMinutes: experience.startupSamples,
    endsInMinutes: NEVER,
  };
}

/** For a stopped machine, what it would do if it were started now. */
export function machineSource(machine: Machine, experience: Experience): Source {
  const { chance, readyInMinutes } = readiness(machine, experience);
  return {
    jobsPerHour: jobsPerHourOf(machine, experience),
    dollarsPerHour: machine.dollarsPerHour,
    setupDollars: (machine.dollarsPerHour * (readyInMinutes[readyInMinutes.length >> 1] ?? 0)) / 60,
    chance,
    readyInMinutes,
    endsInMinutes: machine.contractMinutesLeft ?? NEVER,
  };
}

function readiness(machine: Machine, experience: Experience): Pick<Source, "chance" | "readyInMinutes"> {
  const { startupMinutes, startupSamples } = experience;
  const restartMinutes = startupMinutes * RESTART_SHARE;
  const age = machine.minutesInPhase;
  if (machine.phase === "stopped") return { chance: 1, readyInMinutes: [restartMinutes] };
  if (machine.phase !== "starting") return { chance: 1, readyInMinutes: [] };
  if (machine.restarting) return { chance: 1, readyInMinutes: [Math.max(0, restartMinutes - age)] };

  // A rental that will never start looks like a slow one, so its chance falls as the start-up drags on.
  const { dudRate } = experience.expect(machine);
  const ahead = startupSamples.filter((minutes) => minutes > age).map((minutes) => minutes - age);
  const slow = ((1 - dudRate) * Math.max(0.25, ahead.length)) / startupSamples.length;
  return { chance: slow / (slow + dudRate), readyInMinutes: ahead.length > 0 ? ahead : [restartMinutes] };
}

/** How many jobs it can be expected to have done by then. */
export function jobsBy(
  { jobsPerHour, chance, readyInMinutes, endsInMinutes }: Source,
  minutes: number,
): number {
  const until = Math.min(minutes, endsInMinutes);
  const waits = readyInMinutes.length > 0 ? readyInMinutes : [0];
  const workMinutes = sum(waits, (wait) => Math.max(0, until - wait)) / waits.length;
  return (chance * jobsPerHour * workMinutes) / 60;
}
