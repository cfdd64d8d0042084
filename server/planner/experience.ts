import memoizeOne from "memoize-one";
import { groupBy, shrunkMean, sum } from "./arithmetic";
import type { Hardware, Machine, PastRental, Policy } from "./types";

/** What past rentals say about the next one. The settings are first guesses, which measurements soon outweigh. */
export interface Experience {
  /** The median. */
  startupMinutes: number;
  /** Equally likely start-up times, shortest first. */
  startupSamples: number[];
  /** The chance that an untried host is a dud: a rental that bills but never becomes ready. */
  dudRate: number;
  /** The speed expected of hardware that we have not tried. */
  jobsPerHour: number;
  /** The speed of the fastest kind of hardware that we have tried. */
  fastestJobsPerHour: number;
  /** How long a rental works before it is given up. */
  stayHours: number;
  expect(hardware: Hardware): Prospect;
}

/** What to expect from renting one host. */
export interface Prospect {
  jobsPerHour: number;
  /** Where the speed comes from: this host, hosts with the same GPUs, or neither. */
  basis: "host" | "hardware" | "assumed";
  startupMinutes: number;
  dudRate: number;
  /** The share of its rentals that worked and then failed. */
  failureRate: number;
}

/** The standard normal distribution's mean within each of its eighths. */
const NORMAL_EIGHTHS = [-1.65, -0.9, -0.49, -0.16, 0.16, 0.49, 0.9, 1.65];
const FIRST_STARTUP_SIGMA = 0.3;
const FIRST_DUD_RATE = 0.15;
/**
 * More duds than this point to a shared fault, such as a broken image. Renting extra machines to make up for them
 * would only waste money.
 */
const MAX_DUD_RATE = 0.3;
const RECENT_STARTUPS = 100;

const remembered = memoizeOne(study);

export function learn(history: readonly PastRental[], policy: Policy): Experience {
  return remembered(history, policy.jobsPerHour, policy.startupMinutes, policy.waitTargetMinutes);
}

export function jobsPerHourOf(machine: Machine, experience: Experience): number {
  return machine.jobsPerHour || experience.expect(machine).jobsPerHour;
}

/** The running cost of a job. The start-up is left out, because it has already been paid for. */
export function dollarsPerJobOf(machine: Machine, experience: Experience): number {
  return machine.dollarsPerHour / jobsPerHourOf(machine, experience);
}

function study(
  history: readonly PastRental[],
  guessedJobsPerHour: number,
  guessedStartupMinutes: number,
  waitTargetMinutes: number,
): Experience {
  const hosts = groupBy(history, (rental) => rental.hostId ?? rental);
  const startup = learnStartup(history, guessedStartupMinutes);
  const speeds = learnSpeeds([...hosts.values()], guessedJobsPerHour);
  const firstTries = [...hosts.values()].map(([first]) => Number(first?.startupMinutes === null));
  const dudRate = Math.min(MAX_DUD_RATE, shrunkMean(firstTries, FIRST_DUD_RATE, 10));
  const stays = history.flatMap((rental) => (rental.busyHours ? [rental.busyHours] : []));

  function expect(hardware: Hardware): Prospect {
    const rentals = (hardware.hostId !== null && hosts.get(hardware.hostId)) || [];
    const measured = rentals.findLast((rental) => rental.jobsPerHour)?.jobsPerHour;
    const similar = speeds.byClass.get(hardwareClass(hardware));
    const startups = rentals.flatMap((rental) => rental.startupMinutes ?? []);
    return {
      jobsPerHour: measured ?? similar ?? speeds.overall,
      basis: measured ? "host" : similar ? "hardware" : "assumed",
      startupMinutes: shrunkMean(startups, startup.startupMinutes, 2),
      // Whether a host can start our image is mostly the host's own trait, so one try says a lot.
      dudRate: (rentals.length - startups.length + dudRate * 0.5) / (rentals.length + 0.5),
      failureRate: sum(rentals, (rental) => Number(rental.failed)) / (rentals.length + 4),
    };
  }

  const stayHours = shrunkMean(stays, waitTargetMinutes / 60, 3);
  const fastestJobsPerHour = Math.max(speeds.overall, ...speeds.byClass.values());
  return { ...startup, dudRate, jobsPerHour: speeds.overall, fastestJobsPerHour, stayHours, expect };
}

/** Fits a log-normal distribution. */
function learnStartup(
  history: readonly PastRental[],
  guessMinutes: number,
): Pick<Experience, "startupMinutes" | "startupSamples"> {
  const logs = history
    .slice(-RECENT_STARTUPS)
    .flatMap((rental) => (rental.startupMinutes ? [Math.log(rental.startupMinutes)] : []));
  const center = shrunkMean(logs, Math.log(guessMinutes), 1 / (1 + logs.length));
  const squares = logs.map((log) => (log - center) ** 2);
  const sigma = Math.sqrt(shrunkMean(squares, FIRST_STARTUP_SIGMA ** 2, 4));
  return {
    startupMinutes: logs.length > 0 ? Math.exp(center) : guessMinutes,
    startupSamples: NORMAL_EIGHTHS.map((z) => Math.exp(center + sigma * z)),
  };
}

/**
 * Averages speed by kind of hardware. Each host counts once in its kind, and each kind once overall, so that the
 * hosts we rent most often do not skew what is expected of the others.
 */
function learnSpeeds(
  hosts: PastRental[][],
  guess: number,
): { overall: number; byClass: Map<string, number> } {
  const measured = hosts.flatMap((rentals) => rentals.findLast((rental) => rental.jobsPerHour) ?? []);
  const classes = [...groupBy(measured, hardwareClass)].map(([name, rentals]) => ({
    name,
    logs: rentals.map((rental) => Math.log(rental.jobsPerHour ?? guess)),
  }));
  if (classes.length === 0) return { overall: guess, byClass: new Map() };
  const center = sum(classes, ({ logs }) => shrunkMean(logs, 0, 0)) / classes.length;
  return {
    overall: Math.exp(center),
    byClass: new Map(classes.map(({ name, logs }) => [name, Math.exp(shrunkMean(logs, center, 1))])),
  };
}

function hardwareClass({ gpuName, gpuCount }: Hardware): string {
  return `${gpuCount} x ${gpuName}`;
}
