import { type Instance, InstanceState } from "./types";

/** A filter on `state`. It is a list because "not gone" cannot use the index, and reads every past rental. */
export const NOT_GONE = { in: Object.values(InstanceState).filter((state) => state !== "gone") };

/** The live instances that count against the caps (rule 8). */
export function ours(instances: readonly Instance[]): Instance[] {
  return instances.filter((instance) => instance.managed && instance.state !== "gone");
}

const STARTING: readonly InstanceState[] = ["unconfirmed", "loading", "parameters", "benchmark"];

export function isStarting(instance: Pick<Instance, "state">): boolean {
  return STARTING.includes(instance.state);
}

/** It has finished starting, so it may hold jobs. */
export function isInService(instance: Pick<Instance, "state">): boolean {
  return instance.state === "running" || instance.state === "draining";
}

export function failedBenchmark({
  benchmarkJobsPerHour,
  minJobsPerHour,
}: Pick<Instance, "benchmarkJobsPerHour" | "minJobsPerHour">): boolean {
  return benchmarkJobsPerHour !== null && minJobsPerHour !== null && benchmarkJobsPerHour < minJobsPerHour;
}

/** An instance as it is stored, and as it is about to be. */
export interface Change {
  before: Instance;
  after: Instance;
}
