import { minutesSince, msSince, SECOND_MS } from "@/server/core/clock";
import { isInService, isOutbid, isStarting } from "@/server/db/instance-state";
import type { Diagnosis, Instance } from "@/server/db/types";
import { isUp, providerStatus } from "@/server/providers/status";
import type { Settings } from "@/server/settings/schema";

export type DiagnosisAges = Pick<Settings, "diagnosis_max_age_seconds" | "tick_seconds">;

/** Failures in a row after which a worker is looked into. Curio gives some jobs only three tries. */
const FAILING_STREAK = 3;

const OFFLINE_MINUTES = 10;

/** A diagnosis without its bulky evidence. */
export type BriefDiagnosis = Omit<Diagnosis, "evidence" | "measures">;

/** It was in service, and the queue no longer hears from it, although it has not ended for a drain. */
export function isSilent(instance: Instance): boolean {
  return isInService(instance) && instance.workerAlive === false && instance.workerEndedAt === null;
}

/** It heartbeats, and fails every job. */
export function isFailingJobs(instance: Instance): boolean {
  return isInService(instance) && instance.failureStreak >= FAILING_STREAK;
}

/** It fails every job, and not merely because it has met a few bad ones. */
export function isSuspect(instance: Instance): boolean {
  return isFailingJobs(instance) && instance.blame !== null;
}

/** It has stopped, and neither we nor a higher bid stopped it. */
export function stoppedByItself(instance: Instance): boolean {
  return instance.state === "stopped" && !instance.stoppedByUs && !isOutbid(instance);
}

/** vast.ai still shows it on its way, and yet means it to be stopped. */
export function willNeverStart(instance: Instance): boolean {
  return isStarting(instance) && providerStatus(instance).abandoned;
}

/** Whether vast.ai itself says that the machine is dead, and the queue does not contradict it. */
export function isReportedDead(instance: Instance, now: Date): boolean {
  if (instance.workerAlive === true && (instance.completedLast15m ?? 0) > 0) return false;
  const { container, startError } = providerStatus(instance);
  if (container === "stopped") return !instance.stoppedByUs;
  if (willNeverStart(instance)) return true;
  if (container === "unreachable")
    return minutesSince(instance.vastStatusSince ?? now, now) >= OFFLINE_MINUTES;
  return container !== "running" && startError !== null;
}

/**
 * Whether the machine has recovered since this diagnosis (it is ready, is heard from, runs or finishes jobs again), or
 * has turned out to be outbid, which is no failure.
 */
export function isDisproved(diagnosis: BriefDiagnosis, instance: Instance): boolean {
  const { finding, cause, suspicion } = diagnosis;
  const takenAt = diagnosis.startedAt ?? diagnosis.finishedAt;
  if (finding !== "failed" || takenAt === null) return false;
  if (isOutbid(instance)) return true;
  const isLater = (time: Date | null): boolean => time !== null && time > takenAt;
  if (isLater(instance.readyAt)) return true;
  if (cause === "failing_jobs") return isLater(instance.succeededAt);
  if (cause === "exited" || cause === "host_offline")
    return isUp(instance) && isLater(instance.vastStatusSince);
  return (cause === "silent" || suspicion === "silent") && isLater(instance.workerSeenAt);
}

/** Recent, taken since the instance last started, and not disproved. */
export function isFresh(
  diagnosis: BriefDiagnosis,
  instance: Instance,
  maxAgeSeconds: number,
  now: Date,
): boolean {
  const { startedAt, finishedAt } = diagnosis;
  if (!finishedAt || (startedAt ?? finishedAt) < instance.bootedAt) return false;
  if (isDisproved(diagnosis, instance)) return false;
  return Math.abs(msSince(finishedAt, now)) <= maxAgeSeconds * SECOND_MS;
}

/** The planner reads a diagnosis one tick after asking, so it must stay fresh for at least two ticks. */
export function plannerMaxAgeSeconds(settings: DiagnosisAges): number {
  return Math.max(settings.diagnosis_max_age_seconds, 2 * settings.tick_seconds);
}
