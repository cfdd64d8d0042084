import { type Addition, type Additions, rentals } from "./additions";
import type { Outlook } from "./assessment";
import { capOf, isStaying, roomBeside } from "./caps";
import type { Decision, Limit } from "./types";
import { isUrgent } from "./urgency";

export interface Growth {
  decisions: Decision[];
  added: Addition[];
  /** What kept it from adding all that was asked for. */
  limitedBy: Limit | null;
}

/** Adds `count` machines, or as many as the caps and the limit on starting machines allow. */
export function grow(outlook: Outlook, next: Additions, count: number, reason: string): Growth {
  const growth: Growth = { decisions: [], added: [], limitedBy: null };
  if (count <= 0) return growth;
  const { policy, fleet } = outlook;
  const room = roomBeside(outlook.machines, outlook);
  // A draining machine already counts against the caps, so it may return if it fits beside those that stay.
  const roomToStay = roomBeside(outlook.machines.filter(isStaying), outlook);
  let mayStart = (policy.maxStarting ?? Number.POSITIVE_INFINITY) - fleet.starting.length;
  let rented = 0;

  for (let index = 0; growth.added.length < count; index++) {
    const addition = next(index);
    const { machine } = addition;
    const draining = machine?.phase === "draining";
    const [within, instances, dollarsPerHour] = draining
      ? [roomToStay, 1, machine.dollarsPerHour]
      : [room, machine ? 0 : 1, addition.dollarsPerHour];
    let limit: Limit | null = null;
    if (within.instances < instances) limit = capOf("max_instances", policy);
    else if (within.dollarsPerHour < Math.max(dollarsPerHour, 1e-6))
      limit = capOf("max_dollars_per_hour", policy);
    else if (!draining && mayStart < 1) limit = capOf("max_starting", policy);
    if (limit) {
      growth.limitedBy = limit;
      if (machine || index < fleet.draining.length + fleet.stopped.length + outlook.offers.length) continue;
      break;
    }
    within.instances -= instances;
    within.dollarsPerHour -= dollarsPerHour;
    if (!draining) mayStart -= 1;
    if (machine)
      growth.decisions.push({ kind: draining ? "undrain" : "start", machineId: machine.id, reason });
    else rented += 1;
    growth.added.push(addition);
  }
  if (rented > 0) growth.decisions.push({ kind: "rent", count: rented, reason, urgent: isUrgent(outlook) });
  if (growth.added.length === count) growth.limitedBy = null;
  return growth;
}

/** Rents the best offer if the caps have room. The rental is optional, so a lack of room raises no warning. */
export function rentOne(outlook: Outlook, reason: string): Decision[] {
  const best = rentals(outlook)(0);
  return grow(outlook, () => best, 1, reason).decisions;
}
