import { counted, dollars, duration } from "@/server/core/format";
import type { Outlook } from "./assessment";
import { HORIZON_STEPS } from "./futures";
import { type Outcome, play } from "./play";
import { setScene } from "./scene";
import type { Source } from "./supply";

/** The fleets to choose from, numbered 0 to `limit`. Number 0 is the fleet as it is. */
export interface Candidates {
  fleetAt(count: number): Source[];
  limit: number;
  /** A second place to start the search from, as the cost can be flat for a long way before it falls. */
  guess?: number;
  /** What each step away from the fleet as it is must save. */
  marginDollars?: number;
  knownWorkOnly?: boolean;
}

export interface Choice {
  count: number;
  /** The sums for this candidate against the fleet as it is, or for the fleet as it is against the next. */
  sums(count: number): string;
}

/**
 * Finds the candidate whose bill and late jobs come to the least. The stride doubles while the cost falls and halves
 * when it does not, so a fleet of a thousand takes only a few dozen plays.
 */
export function cheapestFleet(outlook: Outlook, candidates: Candidates): Choice {
  const { fleetAt, limit, guess = 0, marginDollars = 0, knownWorkOnly = false } = candidates;
  const scene = setScene(outlook, knownWorkOnly);
  const outcomes = new Map<number, Outcome>();
  const outcomeOf = (count: number): Outcome => {
    const outcome = outcomes.get(count) ?? play(fleetAt(count), scene);
    outcomes.set(count, outcome);
    return outcome;
  };
  const costOf = (count: number): number =>
    outcomeOf(count).dollars + outcomeOf(count).lateDollars + marginDollars * count;

  let best = costOf(guess) < costOf(0) ? guess : 0;
  for (let stride = 1; stride >= 1; ) {
    const better = [Math.min(limit, best + stride), Math.max(0, best - stride)].find(
      (count) => costOf(count) < costOf(best),
    );
    best = better ?? best;
    stride *= better === undefined ? 0.5 : 2;
  }

  const describe = (count: number): string => {
    const outcome = outcomeOf(count);
    const late = counted(Math.round(outcome.lateJobs), "late job");
    const lateness = outcome.lateDollars >= 0.005 ? ` plus ${dollars(outcome.lateDollars)} for ${late}` : "";
    return `${dollars(outcome.dollars)}${lateness} with ${counted(fleetAt(count).length, "machine")}`;
  };
  const period = duration(HORIZON_STEPS * scene.stepMinutes);
  const caveat = outlook.knowsPrices
    ? ""
    : `at a guessed ${dollars(outlook.nextRental.offer.dollarsPerHour)} an hour `;
  return {
    count: best,
    sums: (count) =>
      `${caveat}the next ${period} should cost ${describe(count)} now, against ${describe(count === 0 ? 1 : 0)}`,
  };
}
