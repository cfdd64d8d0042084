import { dollars } from "@/server/core/format";
import type { Outlook } from "./assessment";
import { dollarsPerJobOf } from "./experience";
import type { Machine } from "./types";

/** A machine's count of finished jobs covers 15 minutes, so it is judged after two such periods. */
const TRIAL_MINUTES = 30;
/** After a machine has cost more per job than the limit, no other is rented for this work for this long. */
const PAUSE_MINUTES = 360;

/**
 * Some work follows capacity: a few jobs wait however many machines there are, so the backlog cannot size the
 * fleet. Instead, machines are added one at a time while a job costs less than `max_dollars_per_job`.
 */
export interface Earnings {
  /** The machines whose jobs cost less than the limit, or are expected to. */
  earners: Machine[];
  /** Why one more should be rented; null when it should not. */
  rentBecause: string | null;
  pauseMinutes: number;
}

export function weighEarnings(outlook: Outlook): Earnings {
  const { demand, policy, fleet, experience, memory, offers, nextRental } = outlook;
  const limit = policy.maxDollarsPerJob;
  const work = demand.followsCapacity;
  if (!work || !limit) return { earners: [], rentBecause: null, pauseMinutes: 0 };

  const pays = (machine: Machine): boolean => {
    if (machine.phase === "starting" || machine.minutesInPhase < TRIAL_MINUTES)
      return dollarsPerJobOf(machine, experience) < limit;
    if (machine.completedLast15m === null)
      return machine.idleMinutes < TRIAL_MINUTES && dollarsPerJobOf(machine, experience) < limit;
    return machine.dollarsPerHour / 4 < limit * machine.completedLast15m;
  };
  const serving = [...fleet.ready, ...fleet.starting];
  const earners = serving.filter(pays);
  const pauseMinutes = earners.length < serving.length ? PAUSE_MINUTES : memory.unprofitablePauseMinutes;
  const allJudged = serving.every(
    (machine) => machine.phase === "ready" && machine.minutesInPhase >= TRIAL_MINUTES,
  );
  const { offer, prospect } = offers[0] ?? nextRental;
  // A guessed price must not rule out the search that would tell the real one.
  const expected = outlook.knowsPrices ? offer.dollarsPerHour / prospect.jobsPerHour : 0;
  const grows = pauseMinutes === 0 && allJudged && work.waiting > 0 && expected < limit;
  return {
    earners,
    rentBecause: grows
      ? `${work.name} has work, and one more machine should ${work.verb} for ${dollars(expected)} a job, under the limit of ${dollars(limit)}.`
      : null,
    pauseMinutes,
  };
}
