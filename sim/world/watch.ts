import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { destroyRental } from "./lifecycle";
import type { Rental, WorldState } from "./state";

const MAX_DRAIN_MS = 30 * MINUTE_MS;

export function isSupervised(rental: Rental): boolean {
  return rental.env.FLEETWARDEN_SUPERVISED !== undefined;
}

export function hasWatch(rental: Rental): boolean {
  return rental.env.FLEETWARDEN_UNATTENDED_SECONDS !== undefined;
}

/** How long a rental goes without contact from Fleetwarden before it drains and destroys itself. */
export function unattendedLimitMs({ contact, env }: Rental): number {
  const seconds = contact?.limitSeconds ?? Number(env.FLEETWARDEN_UNATTENDED_SECONDS);
  return seconds > 0 ? seconds * SECOND_MS : Number.POSITIVE_INFINITY;
}

/** How long the rental's container has run without contact from Fleetwarden. */
export function silenceMs({ phase, bootedAtMs, contact }: Rental, nowMs: number): number {
  return phase === "loading" || phase === "stopped" ? 0 : nowMs - Math.max(bootedAtMs, contact?.atMs ?? 0);
}

/** Contact from Fleetwarden restarts the self-destruct timer, and cancels a drain that the timer began. */
export function hearFromFleetwarden({ nowMs }: WorldState, rental: Rental, limitSeconds: number): void {
  if (silenceMs(rental, nowMs) >= unattendedLimitMs(rental)) rental.prover.draining = false;
  rental.contact = { atMs: nowMs, limitSeconds };
}

/** Does what worker/watch.sh does: past the limit the machine drains, and then destroys itself. */
export function stepWatch(state: WorldState, rental: Rental): void {
  const limitMs = unattendedLimitMs(rental);
  const overdueMs = silenceMs(rental, state.nowMs) - limitMs;
  if (overdueMs < 0) return;
  rental.prover.draining = true;
  const drained = isSupervised(rental) && rental.prover.held.length === 0;
  if (rental.offline || !(drained || overdueMs >= Math.min(limitMs, MAX_DRAIN_MS))) return;
  rental.destroyedItself = true;
  destroyRental(state, rental);
}
