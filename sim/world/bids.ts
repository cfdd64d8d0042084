import { MINUTE_MS } from "@/server/core/clock";
import type { Host } from "./hosts";
import { powerOff } from "./lifecycle";
import type { Rental, WorldState } from "./state";

/** How long a host goes on listing our bid as its floor, once we have left it. */
const ECHO_MINUTES = 20;

/** The lowest bid that the host lists. For a while after a bid of ours, that is our own bid. */
export function listedFloor({ rentals, destroyed, nowMs }: WorldState, host: Host): number {
  const sinceMs = nowMs - ECHO_MINUTES * MINUTE_MS;
  const lately = destroyed.slice(destroyed.findLastIndex((each) => (each.destroyedAtMs ?? 0) < sinceMs) + 1);
  const echoes = [...rentals, ...lately].flatMap((each) => (each.host === host ? (each.bid ?? []) : []));
  return Math.max(trueFloor(host), ...echoes);
}

/** A bid must be above this to run. */
export function trueFloor({ dollarsPerHour, floorShare = 0.5 }: Host): number {
  return dollarsPerHour * floorShare;
}

export function isRunningBid({ bid, phase }: Rental): boolean {
  return bid !== undefined && phase !== "stopped";
}

/** Another renter takes the GPU without warning. The rental resumes by itself once the host is free again. */
export function outbid(state: WorldState, rental: Rental): void {
  powerOff(state, rental);
  rental.host.taken = true;
  rental.startQueued = true;
}
