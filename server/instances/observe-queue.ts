import { minutesSince } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import type { DemandReading, QueueWorker } from "@/server/demand/types";
import { isInService, markReady } from "./lifecycle";

const WINDOW_MINUTES = 15;

/** A queue goes on calling a worker alive for up to this long after its last heartbeat. */
const HEARTBEAT_MEMORY_MINUTES = 3;

/** One good reading of the queue. */
export interface QueueView {
  reading: DemandReading;
  /** When the reading began. */
  startedAt: Date;
  /** Time since the previous good reading, leaving out any gap, so that idle timers pause (rule 2). */
  elapsedSeconds: number;
  /** The instance list was read too. Without it idle timers pause as well. */
  fleetKnown: boolean;
  canCordon: boolean;
}

/** Brings one of our instances into line with what the queue says of its worker. */
export function observeWorker(
  before: Instance,
  worker: QueueWorker | undefined,
  view: QueueView,
  now: Date,
): Instance {
  if (before.state === "gone" || before.state === "destroying") return before;
  const seen = worker ? withWorker(before, worker, now) : withoutWorker(before, view.reading);
  const instance = hasArrived(before, worker, view.reading, now) ? markReady(seen, now) : seen;
  if (!isInService(before)) return instance;

  const busy = instance.workerAlive !== false && (instance.jobsHeld ?? 0) > 0;
  const idleSeconds = instance.idleSeconds + (view.fleetKnown ? view.elapsedSeconds : 0);
  return {
    ...instance,
    progressAt: busy && instance.completedLast15m === 0 ? instance.progressAt : now,
    idleSeconds: instance.jobsHeld === 0 ? idleSeconds : 0,
    busySeconds: instance.busySeconds + (busy ? view.elapsedSeconds : 0),
    emptyReadings: isDrainedNow(instance, view) ? instance.emptyReadings + 1 : 0,
  };
}

function hasArrived(
  instance: Instance,
  worker: QueueWorker | undefined,
  reading: DemandReading,
  now: Date,
): boolean {
  if (instance.state === "unconfirmed") return false;
  if (reading.workers === null) return instance.vastStatus === "running" && instance.workerUuid === null;
  const echo =
    instance.workerAlive === true && minutesSince(instance.bootedAt, now) < HEARTBEAT_MEMORY_MINUTES;
  const restarted = instance.firstReadyAt !== null;
  return worker?.alive === true && !(restarted && echo);
}

function isDrainedNow(instance: Instance, { startedAt, canCordon }: QueueView): boolean {
  const held = instance.drainHoldsAt !== null && instance.drainHoldsAt <= startedAt;
  const takesNoJobs = !canCordon || instance.cordoned || instance.workerAlive === false;
  return held && takesNoJobs && instance.jobsHeld === 0;
}

function withoutWorker(instance: Instance, reading: DemandReading): Instance {
  const silent = { completedLast15m: null, failedLast15m: null, cordoned: false };
  // With no list of workers, only a queue in which nothing runs shows that this one holds nothing.
  if (reading.workers === null)
    return { ...instance, ...silent, workerAlive: null, jobsHeld: reading.running === 0 ? 0 : null };
  if (instance.workerId === null) return { ...instance, jobsHeld: null };
  return { ...instance, ...silent, workerAlive: false, jobsHeld: 0 };
}

function withWorker(instance: Instance, worker: QueueWorker, now: Date): Instance {
  const completedMore = (worker.completedLast15m ?? 0) > (instance.completedLast15m ?? 0);
  const failedMore = Math.max(0, (worker.failedLast15m ?? 0) - (instance.failedLast15m ?? 0));
  return {
    ...instance,
    ...tally(instance, worker.completedLast15m, now),
    workerId: worker.id,
    workerAlive: worker.alive,
    workerSeenAt: worker.alive ? now : instance.workerSeenAt,
    jobsHeld: worker.jobsHeld,
    completedLast15m: worker.completedLast15m,
    failedLast15m: worker.failedLast15m,
    failureStreak: completedMore || worker.failedLast15m === 0 ? 0 : instance.failureStreak + failedMore,
    cordoned: worker.cordoned,
    cordonedByUs: instance.cordonedByUs && (worker.cordoned || instance.state !== "running"),
  };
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
