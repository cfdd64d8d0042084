import { counted, dollars } from "@/server/core/format";
import { sum } from "./arithmetic";
import { firstToGo } from "./first-to-go";
import type { Situation } from "./situation";
import type { Decision, Machine } from "./types";

/** Sums of prices are not exact, and a fleet that just meets its cap fits. */
export const CENT_FRACTION = 1e-9;

export function billedDollarsPerHour(machine: Machine): number {
  return machine.phase === "stopped" ? machine.diskDollarsPerHour : machine.dollarsPerHour;
}

export interface Room {
  instances: number;
  dollarsPerHour: number;
}

/** What the caps leave beside these machines (rule 6). */
export function roomBeside(machines: readonly Machine[], { policy }: Situation): Room {
  return {
    instances: policy.maxInstances - machines.length,
    dollarsPerHour: policy.maxDollarsPerHour - sum(machines, billedDollarsPerHour) + CENT_FRACTION,
  };
}

/** It is not already on its way out. */
export function isStaying({ phase }: Machine): boolean {
  return phase !== "draining" && phase !== "leaving";
}

/** Caps outrank waiting work, holds and minimums. */
export function fitCaps(situation: Situation): Decision[] {
  const { policy } = situation;
  const staying = firstToGo(situation);
  const room = roomBeside(staying, situation);
  if (room.instances >= 0 && room.dollarsPerHour >= 0) return [];
  const reason =
    room.instances < 0
      ? `The fleet has ${counted(staying.length, "instance")}, over the cap of ${policy.maxInstances}.`
      : `The fleet costs ${dollars(sum(staying, billedDollarsPerHour))} an hour, over the cap of ${dollars(policy.maxDollarsPerHour)}.`;
  const decisions: Decision[] = [];
  for (const machine of staying) {
    if (room.instances >= 0 && room.dollarsPerHour >= 0) break;
    decisions.push({ kind: "destroy", machineId: machine.id, cause: "cap", reason });
    room.instances += 1;
    room.dollarsPerHour += billedDollarsPerHour(machine);
  }
  return decisions;
}
