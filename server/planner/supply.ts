import { type Experience, jobsPerHourOf, type Prospect } from "./experience";
import type { Machine } from "./types";

/** A source of capacity: a machine, a possible rental, or the operator's own workers. */
export interface Source {
  jobsPerHour: number;
  /** The chance that it ever becomes ready. */
  chance: number;
  /** Equally likely times until it is ready. */
  readyInMinutes: readonly number[];
  endsInMinutes: number;
}

const NOW = [0];
const NEVER = Number.POSITIVE_INFINITY;
/** A restart downloads nothing, and takes about this share of a first start-up. */
const RESTART_SHARE = 0.15;

export function workingSource(jobsPerHour: number, endsInMinutes: number | null = null): Source {
  return { jobsPerHour, chance: 1, readyInMinutes: NOW, endsInMinutes: endsInMinutes ?? NEVER };
}

export function rentalSource(prospect: Prospect, experience: Experience): Source {
  return {
    jobsPerHour: prospect.jobsPerHour,
    chance: 1 - prospect.dudRate,
    readyInMinutes: experience.startupSamples,
    endsInMinutes: NEVER,
  };
}

function restartMinutes(experience: Experience): number {
  return experience.startupMinutes * RESTART_SHARE;
}

/** For a stopped machine, what it would do if it were started now. */
export function machineSource(machine: Machine, experience: Experience): Source {
  const source = workingSource(jobsPerHourOf(machine, experience), machine.contractMinutesLeft);
  if (machine.phase === "stopped") return { ...source, readyInMinutes: [restartMinutes(experience)] };
  if (machine.phase !== "starting") return source;
  const age = machine.minutesInPhase;
  if (machine.restarting)
    return { ...source, readyInMinutes: [Math.max(0, restartMinutes(experience) - age)] };

  // A rental that will never start looks like a slow one, so its chance falls as the start-up drags on.
  const { startupSamples } = experience;
  const { dudRate } = experience.expect(machine);
  const ahead = startupSamples.filter((minutes) => minutes > age).map((minutes) => minutes - age);
  const slow = ((1 - dudRate) * Math.max(0.25, ahead.length)) / startupSamples.length;
  return {
    ...source,
    chance: slow / (slow + dudRate),
    readyInMinutes: ahead.length > 0 ? ahead : [restartMinutes(experience)],
  };
}

/** The mean and the variance of the jobs that it will have done by then. */
export function jobsBy(source: Source, minutes: number): { mean: number; variance: number } {
  const until = Math.min(minutes, source.endsInMinutes);
  let total = 0;
  let squares = 0;
  for (const readyIn of source.readyInMinutes) {
    const jobs = (Math.max(0, until - readyIn) * source.jobsPerHour) / 60;
    total += jobs;
    squares += jobs * jobs;
  }
  const weight = source.chance / source.readyInMinutes.length;
  const mean = total * weight;
  return { mean, variance: Math.max(0, squares * weight - mean * mean) };
}
