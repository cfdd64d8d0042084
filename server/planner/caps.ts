import { counted } from "@/server/core/format";
import { sum } from "./arithmetic";
import type { Assessment } from "./assessment";
import { firstToGo } from "./first-to-go";
import type { Decision, Limit, Machine, Policy } from "./types";

/** Allows for rounding in a sum of prices, so that a fleet that costs exactly its cap still fits. */
const CENT_FRACTION = 1e-9;

export function billedDollarsPerHour(machine: Machine): number {
  return machine.phase === "stopped" ? machine.diskDollarsPerHour : machine.dollarsPerHour;
}

export interface Room {
  instances: number;
  dollarsPerHour: number;
}

/** How many more instances, and dollars an hour, the caps allow on top of these machines. */
export function roomBeside(machines: readonly Machine[], { policy }: Assessment): Room {
  return {
    instances: policy.maxInstances - machines.length,
    dollarsPerHour: policy.maxDollarsPerHour - sum(machines, billedDollarsPerHour) + CENT_FRACTION,
  };
}

export function capOf(setting: Exclude<Limit["setting"], "gather_work">, policy: Policy): Limit {
  const values = {
    max_instances: policy.maxInstances,
    max_dollars_per_hour: policy.maxDollarsPerHour,
    max_starting: policy.maxStarting ?? 0,
  };
  return { setting, value: values[setting], untilMs: null };
}

/** The cap that the machines that stay are over, if any. */
export function brokenCap(assessment: Assessment): Limit | null {
  const room = roomBeside(assessment.machines.filter(isStaying), assessment);
  if (room.instances < 0) return capOf("max_instances", assessment.policy);
  return room.dollarsPerHour < 0 ? capOf("max_dollars_per_hour", assessment.policy) : null;
}

export function isStaying({ phase }: Machine): boolean {
  return phase !== "draining" && phase !== "leaving";
}

/**
 * Destroys machines until the fleet fits its caps, even if jobs wait, a machine is held or the minimum is higher.
 */
export function fitCaps(assessment: Assessment): Decision[] {
  if (!brokenCap(assessment)) return [];
  const staying = firstToGo(assessment);
  const room = roomBeside(staying, assessment);
  const reason = `The fleet has ${counted(staying.length, "instance")}, and some are released until it fits its caps.`;
  const decisions: Decision[] = [];
  for (const machine of staying) {
    if (room.instances >= 0 && room.dollarsPerHour >= 0) break;
    decisions.push({ kind: "destroy", machineId: machine.id, cause: "cap", reason });
    room.instances += 1;
    room.dollarsPerHour += billedDollarsPerHour(machine);
  }
  return decisions;
}
