// The console imports this file, and the full database client cannot run in a browser.
import { InstanceState } from "./generated/enums";
import type { Instance } from "./types";

/** A filter on `state`. It lists the states because `not: "gone"` cannot use the index. */
export const NOT_GONE = { in: Object.values(InstanceState).filter((state) => state !== "gone") };

/** The live instances that we manage. Only these count against the caps. */
export function ours(instances: readonly Instance[]): Instance[] {
  return instances.filter((instance) => instance.managed && instance.state !== "gone");
}

const STARTING: readonly InstanceState[] = ["unconfirmed", "loading", "parameters", "benchmark"];

export function isStarting(instance: Pick<Instance, "state">): boolean {
  return STARTING.includes(instance.state);
}

/** True when the instance has finished starting, so it may hold jobs. */
export function isInService(instance: Pick<Instance, "state">): boolean {
  return instance.state === "running" || instance.state === "draining";
}

/** True when the instance is starting or running, and has not been released. */
export function isStaying(instance: Pick<Instance, "state">): boolean {
  return isStarting(instance) || instance.state === "running";
}

/** Another renter has taken its GPU, and it has not run since. */
export function isOutbid({
  state,
  outbidAt,
  bootedAt,
}: Pick<Instance, "state" | "outbidAt" | "bootedAt">): boolean {
  return outbidAt !== null && outbidAt >= bootedAt && !isStarting({ state }) && !isInService({ state });
}

/** vast.ai stops a machine on the date that its host had announced, which is no failure. */
export function contractHasEnded({ contractEndsAt }: Pick<Instance, "contractEndsAt">, now: Date): boolean {
  return contractEndsAt !== null && contractEndsAt <= now;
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
