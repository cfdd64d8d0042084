import { dollars } from "@/server/core/format";
import { dollarsPerJobOf } from "./experience";
import type { Outlook } from "./situation";
import type { Machine } from "./types";

/** A machine's count of proofs covers 15 minutes, so it is judged once it has had two such spans. */
const TRIAL_MINUTES = 30;
/** After a machine has failed to pay its way, the market is not tried again for this long. */
const PAUSE_MINUTES = 360;

/** Proofshare follows capacity, so its backlog says nothing about size. Only what a proof costs does. */
export interface Proofshare {
  /** The machines that pay their way, or have not yet had the chance to. */
  earners: Machine[];
  /** Why one more should be rented; null when it should not. */
  rentBecause: string | null;
  pauseMinutes: number;
}

export function weighProofshare(outlook: Outlook): Proofshare {
  const { demand, policy, fleet, experience, memory, offers, nextRental } = outlook;
  const limit = policy.maxDollarsPerJob;
  if (!demand.proofshare || !limit) return { earners: [], rentBecause: null, pauseMinutes: 0 };

  const pays = (machine: Machine): boolean => {
    if (machine.phase === "starting" || machine.minutesInPhase < TRIAL_MINUTES)
      return dollarsPerJobOf(machine, experience) < limit;
    if (machine.completedLast15m === null)
      return machine.idleMinutes < TRIAL_MINUTES && dollarsPerJobOf(machine, experience) < limit;
    return machine.dollarsPerHour / 4 < limit * machine.completedLast15m;
  };
  const serving = [...fleet.ready, ...fleet.starting];
  const earners = serving.filter(pays);
  const pauseMinutes = earners.length < serving.length ? PAUSE_MINUTES : memory.proofsharePauseMinutes;
  const proven = serving.every(
    (machine) => machine.phase === "ready" && machine.minutesInPhase >= TRIAL_MINUTES,
  );
  const { offer, prospect } = offers[0] ?? nextRental;
  const expected = offer.dollarsPerHour / prospect.jobsPerHour;
  const grows = pauseMinutes === 0 && proven && demand.proofshare.waiting > 0 && expected < limit;
  return {
    earners,
    rentBecause: grows
      ? `Proofshare has work, and one more machine should prove for ${dollars(expected)} a job, under the limit of ${dollars(limit)}.`
      : null,
    pauseMinutes,
  };
}
