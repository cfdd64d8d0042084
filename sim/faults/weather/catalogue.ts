import type { Fault } from "./fault";
import { PROCESS_FAULTS } from "./process-faults";
import { CURIO_FAULTS, JOB_FAULTS, SOURCE_FAULTS } from "./queue-faults";
import { WIRE_FAULTS } from "./wire-faults";
import { WORLD_FAULTS } from "./world-faults";

/** These come between the product and the world, so that it cannot see or cannot act. */
const HINDRANCES = { ...WIRE_FAULTS, ...SOURCE_FAULTS, ...PROCESS_FAULTS };

const DRAWN = { ...HINDRANCES, ...WORLD_FAULTS, ...JOB_FAULTS };
const CATALOGUE = { ...DRAWN, ...CURIO_FAULTS };

export type FaultName = keyof typeof CATALOGUE;

export const FAULTS: Record<FaultName, Fault> = CATALOGUE;
export const FAULT_NAMES = Object.keys(DRAWN) as FaultName[];

/** Faults that must last a while before the product reacts, and the minutes for which each may last. */
export const LONG_SPELL_MINUTES: Partial<Record<FaultName, number[]>> = {
  "Fleetwarden is gone": [25, 60, 200],
  "no contact by SSH or the listener": [5, 19, 110],
  "the demand reply freezes": [5, 45, 200],
  "one offer always answers 500": [20, 40],
  "a job kills whatever takes it": [15, 40, 200],
  "work that no worker can take": [5, 45, 100],
  "a twin shares the account": [15, 60],
  "the model fails": [5, 20, 90],
  "the model fails after a tool call": [5, 20, 90],
  "a price triples": [20, 90],
  "a rental is never scheduled": [20, 90],
};

export function isHindrance(name: FaultName): boolean {
  return name in HINDRANCES;
}
