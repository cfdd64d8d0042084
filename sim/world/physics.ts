import { HOUR_MS, SECOND_MS } from "@/server/core/clock";
import { isRunningBid, outbid } from "./bids";
import { billTime, charge } from "./billing";
import { conductOf } from "./faults";
import { noteGpuUse } from "./gpu";
import { powerOff, progressOf, stepLifecycle } from "./lifecycle";
import type { WorldOptions } from "./options";
import { admitArrivals, dropJobs, work } from "./queue";
import type { Random } from "./random";
import { queueOf, type Rental, type WorldState } from "./state";
import { hasWatch, stepWatch } from "./watch";

/** Other renters hold a free host for this share of the time. */
const TAKEN_SHARE = 0.3;

/**
 * Moves the world forward to `nowMs` in short steps, so that the result does not depend on the tick's length.
 */
export function advanceWorld(state: WorldState, options: WorldOptions, random: Random, nowMs: number): void {
  if (nowMs <= state.nowMs) return;
  stepMarket(state, options, random, nowMs - state.nowMs);
  stepRivals(state, options, random, nowMs - state.nowMs);
  while (state.nowMs < nowMs) {
    const stepMs = Math.min(nowMs - state.nowMs, options.stepSeconds * SECOND_MS);
    state.nowMs += stepMs;
    for (const queue of [state.queue, ...(state.typedQueues?.values() ?? [])])
      admitArrivals(queue, state.nowMs);
    const step = { nowMs: state.nowMs, stepMs, slots: options.jobsPerWorker };
    for (const { prover } of state.ownWorkers) work(prover, state.queue, { ...step, conduct: "works" });
    for (const rental of state.rentals) stepRental(state, options, rental, stepMs);
    if (options.poisonJob) poisonOne(state, options.poisonJob);
    for (const rental of state.rentals) noteGpuUse(state, options, rental);
    for (const rental of state.rentals.filter(hasWatch)) stepWatch(state, rental);
  }
}

/** There is only one poison job, so it kills one machine at a time. */
function poisonOne(state: WorldState, kills: "container" | "worker"): void {
  const victim = state.rentals.find(({ prover }) => prover.held.length > 0 && prover.workedMs > 0);
  if (!victim) return;
  if (kills === "worker") {
    victim.fault = { kind: "killed", sinceMs: state.nowMs };
    return;
  }
  powerOff(state, victim);
  // What a crash does to `intended_status` is not documented. On a bid, nothing else tells it from being outbid.
  victim.crashed = victim.bid !== undefined;
}

function stepRental(state: WorldState, options: WorldOptions, rental: Rental, stepMs: number): void {
  billTime(state, rental, stepMs);
  const downloadedBefore = downloadedGb(rental, options);
  stepLifecycle(state, options, rental, stepMs);
  const newGb = downloadedGb(rental, options) - downloadedBefore;
  if (newGb > 0) charge(state, rental, "download", newGb * rental.host.downloadDollarsPerGb);

  const conduct = conductOf(rental, state);
  if (conduct === "silent") dropJobs(rental.prover, queueOf(state, rental));
  else
    work(rental.prover, queueOf(state, rental), {
      nowMs: state.nowMs,
      stepMs,
      slots: options.jobsPerWorker,
      conduct,
    });
}

function downloadedGb(rental: Rental, options: WorldOptions): number {
  if (rental.warm || rental.phase === "benchmark") return options.downloadGb;
  return rental.phase === "parameters" ? options.downloadGb * progressOf(rental, options) : 0;
}

function stepMarket(state: WorldState, options: WorldOptions, random: Random, elapsedMs: number): void {
  if (options.marketSpellHours === null) return;
  const changeChance = 1 - Math.exp(-elapsedMs / (options.marketSpellHours * HOUR_MS));
  const ours = new Set(
    state.rentals.filter((rental) => rental.phase !== "stopped").map((rental) => rental.host),
  );
  for (const host of state.hosts) {
    if (!ours.has(host) && random.chance(changeChance)) host.taken = random.chance(TAKEN_SHARE);
  }
}

function stepRivals(state: WorldState, options: WorldOptions, random: Random, elapsedMs: number): void {
  if (options.outbidHours === null) return;
  const chance = 1 - Math.exp(-elapsedMs / (options.outbidHours * HOUR_MS));
  for (const rental of state.rentals.filter(isRunningBid)) if (random.chance(chance)) outbid(state, rental);
}
