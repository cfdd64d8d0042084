import { DAY_MS, HOUR_MS } from "@/server/core/clock";
import { diskDollarsPerHour } from "./hosts";
import type { Rental, WorldState } from "./state";

type Item = keyof Rental["charges"][number];

/** A bid pays what it offered, but never more than the price on demand. */
export function gpuDollarsPerHour({ bid, host }: Rental): number {
  return Math.min(bid ?? host.dollarsPerHour, host.dollarsPerHour);
}

/** The price while it runs, disk included. */
export function runningDollarsPerHour(rental: Rental): number {
  return gpuDollarsPerHour(rental) + diskDollarsPerHour(rental.host, rental.diskGb);
}

/**
 * The GPU bills while the container is up, and the disk until it is destroyed. An offline host bills nothing.
 */
export function billTime(state: WorldState, rental: Rental, stepMs: number): void {
  if (rental.offline) return;
  const hours = stepMs / HOUR_MS;
  charge(state, rental, "disk", diskDollarsPerHour(rental.host, rental.diskGb) * hours);
  if (rental.phase === "loading" || rental.phase === "stopped") return;
  charge(state, rental, "gpu", gpuDollarsPerHour(rental) * hours);
}

export function charge(state: WorldState, rental: Rental, item: Item, dollars: number): void {
  const day = Math.floor(state.nowMs / DAY_MS);
  rental.charges[day] ??= { gpu: 0, disk: 0, download: 0 };
  rental.charges[day][item] += dollars;
  state.creditDollars -= dollars;
  state.dollarsBilled += dollars;
}
