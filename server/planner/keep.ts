import { dollars, duration } from "@/server/core/format";
import type { Assessment } from "./assessment";
import { dollarsPerJobOf, jobsPerHourOf } from "./experience";
import { headStartMinutes, noticeMinutes, spellMinutes } from "./horizons";
import { readinessWorth } from "./lateness";
import { endsSoon } from "./size";
import { jobsBy, rentalSource } from "./supply";
import type { Machine } from "./types";

export interface Keeping {
  choice: "keep" | "stop" | "destroy";
  reason(): string;
}

/** A stopped machine is worth this share of a running one, as its GPU may be taken when we want it back. */
const STOPPED_WORTH = 0.5;
/** Machines are not stopped until this many steps of demand are on record to show that they will be reused. */
const STEPS_BEFORE_STOPPING = 32;

/**
 * Weighs keeping a machine that no known job needs, stopping it, and destroying it. `rank` is its place in the
 * line for new work, from 1, and `stoppedRank` the place that it would have once stopped.
 */
export function weighKeeping(
  machine: Machine,
  rank: number,
  stoppedRank: number,
  assessment: Assessment,
): Keeping {
  const { forecast, nextRental } = assessment;
  if (endsSoon(machine, assessment)) {
    return {
      choice: "destroy",
      reason: () => `its contract ends in ${duration(machine.contractMinutesLeft ?? 0)}`,
    };
  }
  const saving = savingPerReuse(machine, assessment);
  // The forecast counts a job from when it is announced. The machine idles on until it arrives.
  const notice = noticeMinutes(assessment);
  const stopMinutes =
    forecast.idleMinutesPerReuse(stoppedRank, stoppableMinutes(machine, assessment)) + notice;
  const diskDollars = (machine.diskDollarsPerHour * stopMinutes) / 60;
  const stopSaving = diskDollars < saving * STOPPED_WORTH ? saving * STOPPED_WORTH : 0;

  const readiness = readinessWorth(assessment) * nextRental.setupDollars;
  const keepMinutes = forecast.idleMinutesPerReuse(rank, patienceMinutes(assessment)) + notice;
  const extraPerHour = machine.dollarsPerHour - (stopSaving > 0 ? machine.diskDollarsPerHour : 0);
  const keep = (extraPerHour * keepMinutes) / 60 < saving - stopSaving + readiness;
  const choice = keep && machine.phase !== "stopped" ? "keep" : stopSaving > 0 ? "stop" : "destroy";

  const reason = (): string => {
    const minutes = choice === "stop" ? stopMinutes : keepMinutes;
    if (minutes > patienceMinutes(assessment))
      return `recent demand gives no sign that it will be needed again, and it costs ${dollars(machine.dollarsPerHour)} an hour`;
    const cost =
      choice === "stop"
        ? `its disk costs ${dollars(diskDollars)}`
        : `keeping it costs ${dollars((machine.dollarsPerHour * minutes) / 60)}`;
    return `it should idle for about ${duration(minutes)} before it is needed again, for which ${cost}, against ${dollars(saving + readiness)} for renting afresh`;
  };
  return { choice, reason };
}

/**
 * How many machines to keep ready with no job in sight. That pays only if a start-up is too slow for the wait
 * target.
 */
export function standbyMachines(assessment: Assessment): number {
  const { policy, forecast, serving, nextRental } = assessment;
  const worth = readinessWorth(assessment);
  // Under a limit on idling, a machine rented to wait would only be released and rented again.
  if (worth <= 1 || policy.maxIdleMinutes !== null || nextRental.offer.dollarsPerHour === 0) return 0;
  const setupMinutes = (60 * nextRental.setupDollars) / nextRental.offer.dollarsPerHour;
  // A new standby machine must also repay its own start-up, so it may idle less than one that we already have.
  const affordableMinutes = ((worth - 1) * setupMinutes) / 2;
  let wanted = serving.length;
  while (
    wanted < policy.maxInstances &&
    forecast.idleMinutesPerReuse(wanted + 1, patienceMinutes(assessment)) < affordableMinutes
  )
    wanted += 1;
  return wanted;
}

/** The longest that an idle machine is planned to wait for its next job. */
function patienceMinutes(assessment: Assessment): number {
  return 12 * spellMinutes(assessment);
}

function stoppableMinutes(machine: Machine, { policy, memory }: Assessment): number {
  if (memory.arrivals.counts.length < STEPS_BEFORE_STOPPING) return 0;
  const stoppedMinutes = machine.phase === "stopped" ? machine.minutesInPhase : 0;
  const limit = Math.min(policy.maxStoppedHours * 60, policy.maxIdleMinutes ?? Number.POSITIVE_INFINITY);
  return Math.max(0, Math.min(limit - stoppedMinutes, machine.contractMinutesLeft ?? limit));
}

/** The dollars saved each time that this machine is reused, against renting new ones for the same work. */
function savingPerReuse(machine: Machine, assessment: Assessment): number {
  const { experience, nextRental } = assessment;
  const spell = spellMinutes(assessment);
  const jobs = (jobsPerHourOf(machine, experience) * spell) / 60;
  const { prospect, offer, setupDollars } = nextRental;
  const source = { ...rentalSource(prospect, experience), chance: 1 };
  const rentals = jobs / jobsBy(source, spell + headStartMinutes(assessment)).mean;
  const priceGap = offer.dollarsPerHour / prospect.jobsPerHour - dollarsPerJobOf(machine, experience);
  return Math.max(0, rentals * setupDollars + jobs * priceGap);
}
