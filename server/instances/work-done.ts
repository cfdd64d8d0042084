import { minutesSince } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import { type Flow, hasFinishedAJob } from "@/server/demand/flow";
import type { QueueWorker } from "@/server/demand/types";

const WINDOW_MINUTES = 15;

/** Takes in the jobs that the queue says this worker has finished and failed. */
export function countOutcomes(
  instance: Instance,
  worker: QueueWorker,
  elapsedSeconds: number,
  now: Date,
): Instance {
  const completed = worker.completedLast15m ?? 0;
  const completedMore = completed > (instance.completedLast15m ?? 0);
  const failedMore = Math.max(0, (worker.failedLast15m ?? 0) - (instance.failedLast15m ?? 0));
  const failureStreak = completedMore || worker.failedLast15m === 0 ? 0 : instance.failureStreak + failedMore;
  // At a steady pace the sliding count stands still, as each new job takes the place of an old one.
  const keepsPace =
    completed === instance.completedLast15m &&
    completed * elapsedSeconds >= WINDOW_MINUTES * 60 &&
    failureStreak === 0 &&
    worker.jobsHeld !== 0;
  return {
    ...instance,
    ...tally(instance, worker.completedLast15m, now),
    completedLast15m: worker.completedLast15m,
    failedLast15m: worker.failedLast15m,
    failureStreak,
    failingSince: failureStreak === 0 ? null : (instance.failureStreak > 0 && instance.failingSince) || now,
    succeededAt: completedMore || keepsPace ? now : instance.succeededAt,
  };
}

/** Gives a machine its part of what the whole queue has finished, where no worker has a count of its own. */
export function creditShare(instance: Instance, flow: Flow, machines: number, now: Date): Instance {
  if (!hasFinishedAJob(flow)) return instance;
  const jobsCompleted = instance.jobsCompleted + (flow.finishedJobs ?? 0) / machines;
  return { ...instance, jobsCompleted, jobsTallied: jobsCompleted, succeededAt: now };
}

/**
 * Queues report a sliding 15-minute count, not a total. Read once every 15 minutes the counts add up to the
 * total; in between, the open window's share is an estimate.
 */
function tally(instance: Instance, completedLast15m: number | null, now: Date): Partial<Instance> {
  if (completedLast15m === null) return {};
  const talliedAt = instance.talliedAt ?? now;
  const windows = Math.max(0, minutesSince(talliedAt, now) / WINDOW_MINUTES);
  if (windows >= 1) {
    const jobsTallied = instance.jobsTallied + completedLast15m * Math.min(windows, 4);
    return { jobsTallied, jobsCompleted: jobsTallied, talliedAt: now };
  }
  const share = instance.jobsTallied === 0 ? 1 : windows;
  return { jobsCompleted: instance.jobsTallied + completedLast15m * share, talliedAt };
}
