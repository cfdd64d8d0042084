import { minutesSince } from "@/server/core/clock";
import { isInService, isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { GPU_LAG_MINUTES, isGpuWorking } from "./gpu";
import { recentReport } from "./supervisor";

/** Good readings in a row that must find a draining machine empty. */
const EMPTY_READINGS = 2;

/** A supervisor's report is more reliable than the queue, so we wait this long for it. */
const SUPERVISOR_MINUTES = 2;

/** A supervisor in one of these states has started its worker, or may at any moment, and obeys a drain. */
const MAY_BE_AT_WORK = ["awaiting_tunnels", "loading", "ready", "restarting"];

/**
 * Whether it needs a drain before it goes. A worker can take a job before its machine counts as ready. Where the queue
 * does not say who holds what, a supervisor that is in touch settles the question in seconds.
 */
export function mayHoldJobs(instance: Instance, now: Date): boolean {
  if (!isStarting(instance)) return isInService(instance);
  if (instance.jobsHeld !== null) return instance.jobsHeld > 0;
  return instance.listedAt !== null && MAY_BE_AT_WORK.includes(recentReport(instance, now)?.state ?? "");
}

/** Whether the drain has finished: the machine holds no job, and takes none. */
export function isDrained(instance: Instance): boolean {
  return (
    instance.state === "draining" &&
    (instance.workerEndedAt !== null || instance.emptyReadings >= EMPTY_READINGS)
  );
}

/** Whether a reading that began at `startedAt` finds the machine empty, after its drain has taken hold. */
export function isFoundEmpty(
  instance: Instance,
  { startedAt, canCordon, byGpu }: { startedAt: Date; canCordon: boolean; byGpu: boolean },
): boolean {
  const { drainHoldsAt, gpuSeenAt } = instance;
  if (drainHoldsAt === null || instance.jobsHeld !== 0) return false;
  if (canCordon && !instance.cordoned && instance.workerAlive !== false) return false;
  // A job that it took just before the drain must have had time to show.
  if (byGpu) return minutesSince(drainHoldsAt, gpuSeenAt ?? drainHoldsAt) >= GPU_LAG_MINUTES;
  if (instance.workerId === null && isVisiblyFinishing(instance, startedAt)) return false;
  const awaitsSupervisor = instance.supervised && instance.workerEndedAt === null;
  return minutesSince(drainHoldsAt, startedAt) >= (awaitsSupervisor ? SUPERVISOR_MINUTES : 0);
}

/** Whether the supervisor and the GPU show a job that the queue's count misses, such as one acknowledged early. */
function isVisiblyFinishing(instance: Instance, now: Date): boolean {
  return recentReport(instance, now)?.state === "finishing" && isGpuWorking(instance, now);
}
