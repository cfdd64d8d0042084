import { isStaying, roomBeside } from "./caps";
import type { Outlook } from "./situation";
import { type Addition, type Additions, rentals } from "./size";
import type { Decision } from "./types";

export interface Growth {
  decisions: Decision[];
  added: Addition[];
  /** What kept it from adding all that was asked for. */
  limitedBy: "max_instances" | "the spending cap" | "the limit on starting machines" | null;
}

/** Adds `count` machines, or as many as the caps and rule 7 allow. */
export function grow(outlook: Outlook, next: Additions, count: number, reason: string): Growth {
  const growth: Growth = { decisions: [], added: [], limitedBy: null };
  if (count <= 0) return growth;
  const { policy, fleet } = outlook;
  const room = roomBeside(outlook.machines, outlook);
  // A draining machine is billed already; it may stay if the fleet would fit with it.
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
    let limit: Growth["limitedBy"] = null;
    if (within.instances < instances) limit = "max_instances";
    else if (within.dollarsPerHour < Math.max(dollarsPerHour, 1e-6)) limit = "the spending cap";
    else if (!draining && mayStart < 1) limit = "the limit on starting machines";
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
  if (rented > 0) growth.decisions.push({ kind: "rent", count: rented, reason });
  if (growth.added.length === count) growth.limitedBy = null;
  return growth;
}

/** A rental that is a choice and not a need: with no room for it, nothing is amiss. */
export function rentOne(outlook: Outlook, reason: string): Decision[] {
  const best = rentals(outlook)(0);
  return grow(outlook, () => best, 1, reason).decisions;
}
