import type { Fault } from "./fault";
import { PROCESS_FAULTS } from "./process-faults";
import { WIRE_FAULTS } from "./wire-faults";
import { WORLD_FAULTS } from "./world-faults";

const CATALOGUE = { ...WIRE_FAULTS, ...WORLD_FAULTS, ...PROCESS_FAULTS };

export type FaultName = keyof typeof CATALOGUE;

export const FAULTS: Record<FaultName, Fault> = CATALOGUE;
export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];
