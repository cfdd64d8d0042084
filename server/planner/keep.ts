import { dollars, duration } from "@/server/core/format";
import { dollarsPerJobOf, jobsPerHourOf, type Situation } from "./situation";
import { endsSoon } from "./size";
import { jobsBy, rentalSource } from "./supply";
import type { Machine } from "./types";

export interface Verdict {
  choice: "keep" | "stop" | "destroy";
  reason(): string;
}

/** Someone else may have rented the host's GPU by the time that we want it back. */
export const RESTART_CHANCE = 0.5;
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
  const { policy, forecast, memory } = situation;
  if (endsSoon(machine, situation)) {
    return {
      choice: "destroy",
      reason: () => `its contract ends in ${duration(machine.contractMinutesLeft ?? 0)}`,
    };
  }
  const saving = savingPerReuse(machine, situation);
  const noticeMinutes = memory.tally.noticeJobMinutes / Math.max(1, memory.tally.jobs);
  const stopMinutes =
    forecast.minutesPerReuse(stoppedRank, stoppableMinutes(machine, situation)) + noticeMinutes;
  const diskDollars = (machine.diskDollarsPerHour * stopMinutes) / 60;
  const stopSaving = diskDollars < saving * RESTART_CHANCE ? saving * RESTART_CHANCE : 0;

  const patience = 4 * Math.max(policy.waitTargetMinutes, situation.experience.startupMinutes);
  const keepMinutes = forecast.minutesPerReuse(rank, patience) + noticeMinutes;
  const extraPerHour = machine.dollarsPerHour - (stopSaving > 0 ? machine.diskDollarsPerHour : 0);
  const keep = keepMinutes < patience && (extraPerHour * keepMinutes) / 60 < saving - stopSaving;
  const choice = keep && machine.phase !== "stopped" ? "keep" : stopSaving > 0 ? "stop" : "destroy";

  const reason = (): string => {
    const minutes = choice === "stop" ? stopMinutes : keepMinutes;
    if (minutes > patience * 3)
      return `recent demand gives no sign that it will be needed again, and it costs ${dollars(machine.dollarsPerHour)} an hour`;
    const cost =
      choice === "stop"
        ? `its disk costs ${dollars(diskDollars)}`
        : `keeping it costs ${dollars((machine.dollarsPerHour * minutes) / 60)}`;
    return `it should be needed again after ${duration(minutes)} or so, for which ${cost}, against ${dollars(saving)} for renting afresh`;
  };
  return { choice, reason };
}

function stoppableMinutes(machine: Machine, { policy, memory }: Situation): number {
  if (memory.arrivals.counts.length < STEPS_BEFORE_STOPPING) return 0;
  const stoppedMinutes = machine.phase === "stopped" ? machine.minutesInPhase : 0;
  const limit = Math.min(policy.maxStoppedHours * 60, policy.maxIdleMinutes ?? Number.POSITIVE_INFINITY);
  return Math.max(0, Math.min(limit - stoppedMinutes, machine.contractMinutesLeft ?? limit));
}

/** What the rentals that would do its next spell of work would cost beyond its own price. */
function savingPerReuse(machine: Machine, { policy, experience, nextRental, memory }: Situation): number {
  const noticeMinutes = memory.tally.noticeJobMinutes / Math.max(1, memory.tally.jobs);
  const spellMinutes = Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
  const jobs = (jobsPerHourOf(machine, experience) * spellMinutes) / 60;
  const { prospect, offer, setupDollars } = nextRental;
  const source = { ...rentalSource(prospect, experience), chance: 1 };
  const rentals =
    jobs / jobsBy(source, spellMinutes + Math.min(noticeMinutes, experience.startupMinutes)).mean;
  const priceGap = offer.dollarsPerHour / prospect.jobsPerHour - dollarsPerJobOf(machine, experience);
  return Math.max(0, rentals * setupDollars + jobs * priceGap);
}
