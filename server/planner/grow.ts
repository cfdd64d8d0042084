import { roomBeside, stayingMachines } from "./caps";
import type { Outlook } from "./situation";
import type { Addition, Additions } from "./size";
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
  const roomToStay = roomBeside(stayingMachines(outlook), outlook);
  let mayStart = (policy.maxStarting ?? Number.POSITIVE_INFINITY) - fleet.starting.length;
  let rentals = 0;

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
    else rentals += 1;
    growth.added.push(addition);
  }
  if (rentals > 0) growth.decisions.push({ kind: "rent", count: rentals, reason });
  if (growth.added.length === count) growth.limitedBy = null;
  return growth;
}
