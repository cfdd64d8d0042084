import { curio } from "./curio/workload";
import { generic } from "./generic/workload";
import type { Workload, WorkloadName } from "./types";

const BY_NAME: Record<WorkloadName, Workload> = { curio, generic };

export const DEFAULT_WORKLOAD: WorkloadName = "curio";

/** What the settings hold until the operator chooses a workload. */
export const INITIAL_DEFAULTS = BY_NAME[DEFAULT_WORKLOAD].defaults;

/** Every rental gets them all, since a prefix serves a kind of queue, and any workload can be paired with any queue. */
export const ONSTART_PREFIXES = Object.values(BY_NAME).flatMap(({ onstartPrefix }) => onstartPrefix ?? []);

export function workloadNamed(name: WorkloadName): Workload {
  return BY_NAME[name];
}
