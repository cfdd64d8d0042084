import { dollars, duration } from "@/server/core/format";
import { dollarsPerJobOf, jobsPerHourOf } from "./experience";
import { headStartMinutes, noticeMinutes, spellMinutes } from "./horizons";
import { readinessWorth } from "./lateness";
import type { Situation } from "./situation";
import { endsSoon } from "./size";
import { jobsBy, rentalSource } from "./supply";
import type { Machine } from "./types";

export interface Verdict {
  choice: "keep" | "stop" | "destroy";
  reason(): string;
}

/** Of a running machine's worth: someone else may have the host's GPU when we want it back. */
const STOPPED_WORTH = 0.5;
/** Until this many steps of demand have been seen, nothing says that a disk will be wanted again. */
const STEPS_BEFORE_STOPPING = 32;

/**
 * Weighs keeping a machine that no known job needs, stopping it, and destroying it. `rank` is its place in the
 * line for new work, from 1, and `stoppedRank` the place that it would have once stopped.
 */
export function weighKeeping(
  machine: Machine,
  rank: number,
  stoppedRank: number,
  situation: Situation,
): Verdict {
  const { forecast, nextRental } = situation;
  if (endsSoon(machine, situation)) {
    return {
      choice: "destroy",
      reason: () => `its contract ends in ${duration(machine.contractMinutesLeft ?? 0)}`,
    };
  }
  const saving = savingPerReuse(machine, situation);
  // The forecast counts a job from when it is announced. The machine idles on until it arrives.
  const notice = noticeMinutes(situation);
  const stopMinutes =
    forecast.idleMinutesPerReuse(stoppedRank, stoppableMinutes(machine, situation)) + notice;
  const diskDollars = (machine.diskDollarsPerHour * stopMinutes) / 60;
  const stopSaving = diskDollars < saving * STOPPED_WORTH ? saving * STOPPED_WORTH : 0;

  const readiness = readinessWorth(situation) * nextRental.setupDollars;
  const keepMinutes = forecast.idleMinutesPerReuse(rank, patienceMinutes(situation)) + notice;
  const extraPerHour = machine.dollarsPerHour - (stopSaving > 0 ? machine.diskDollarsPerHour : 0);
  const keep = (extraPerHour * keepMinutes) / 60 < saving - stopSaving + readiness;
  const choice = keep && machine.phase !== "stopped" ? "keep" : stopSaving > 0 ? "stop" : "destroy";

  const reason = (): string => {
    const minutes = choice === "stop" ? stopMinutes : keepMinutes;
    if (minutes > patienceMinutes(situation))
      return `recent demand gives no sign that it will be needed again, and it costs ${dollars(machine.dollarsPerHour)} an hour`;
    const cost =
      choice === "stop"
        ? `its disk costs ${dollars(diskDollars)}`
        : `keeping it costs ${dollars((machine.dollarsPerHour * minutes) / 60)}`;
    return `it should idle for about ${duration(minutes)} before it is needed again, for which ${cost}, against ${dollars(saving + readiness)} for renting afresh`;
  };
  return { choice, reason };
}

/** How many machines should be ready with no job in sight. Only a target too short for a start-up needs any. */
export function standbyMachines(situation: Situation): number {
  const { policy, forecast, serving, nextRental } = situation;
  const worth = readinessWorth(situation);
  // Under a limit on idling, a machine rented to wait would only be released and rented again.
  if (worth <= 1 || policy.maxIdleMinutes !== null || nextRental.offer.dollarsPerHour === 0) return 0;
  const setupMinutes = (60 * nextRental.setupDollars) / nextRental.offer.dollarsPerHour;
  // It must repay its own start-up too, so renting takes a stronger case than keeping does.
  const affordableMinutes = ((worth - 1) * setupMinutes) / 2;
  let wanted = serving.length;
  while (
    wanted < policy.maxInstances &&
    forecast.idleMinutesPerReuse(wanted + 1, patienceMinutes(situation)) < affordableMinutes
  )
    wanted += 1;
  return wanted;
}

/** The longest that an idle machine is planned to wait for its next job. */
function patienceMinutes(situation: Situation): number {
  return 12 * spellMinutes(situation);
}

function stoppableMinutes(machine: Machine, { policy, memory }: Situation): number {
  if (memory.arrivals.counts.length < STEPS_BEFORE_STOPPING) return 0;
  const stoppedMinutes = machine.phase === "stopped" ? machine.minutesInPhase : 0;
  const limit = Math.min(policy.maxStoppedHours * 60, policy.maxIdleMinutes ?? Number.POSITIVE_INFINITY);
  return Math.max(0, Math.min(limit - stoppedMinutes, machine.contractMinutesLeft ?? limit));
}

/** What the rentals that would do its next spell of work would cost beyond its own price. */
function savingPerReuse(machine: Machine, situation: Situation): number {
  const { experience, nextRental } = situation;
  const spell = spellMinutes(situation);
  const jobs = (jobsPerHourOf(machine, experience) * spell) / 60;
  const { prospect, offer, setupDollars } = nextRental;
  const source = { ...rentalSource(prospect, experience), chance: 1 };
  const rentals = jobs / jobsBy(source, spell + headStartMinutes(situation)).mean;
  const priceGap = offer.dollarsPerHour / prospect.jobsPerHour - dollarsPerJobOf(machine, experience);
  return Math.max(0, rentals * setupDollars + jobs * priceGap);
}
