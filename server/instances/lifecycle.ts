import { failedBenchmark, isStarting } from "@/server/db/instance-state";
import type { Instance, InstanceState } from "@/server/db/types";

/** Changes the state. A new state counts as progress, and ends any drain. */
export function moveTo(instance: Instance, state: InstanceState, now: Date): Instance {
  if (instance.state === state) return instance;
  const moved = { ...instance, state, stateSince: now, progressAt: now, progress: null };
  // When a drain is undone the worker starts again, so its earlier end is forgotten.
  const workerEndedAt = state === "destroying" || state === "stopped" ? instance.workerEndedAt : null;
  return { ...moved, drainActionId: null, drainHoldsAt: null, emptyReadings: 0, workerEndedAt };
}

/** Ends the current start-up. Safe to repeat, and does nothing in any other state. */
export function markReady(instance: Instance, now: Date): Instance {
  if (!isStarting(instance) || failedBenchmark(instance)) return instance;
  return {
    ...moveTo(instance, "running", now),
    readyAt: now,
    firstReadyAt: instance.firstReadyAt ?? now,
    // We did not watch an adopted instance start, so it teaches nothing about start-ups.
    startOutcome: instance.rentedBy === null ? null : "worked",
    idleSeconds: 0,
  };
}

/** Begins a start-up on an existing disk: after a start, a reboot, or when a gone instance is listed again. */
export function boot(instance: Instance, now: Date): Instance {
  return {
    ...moveTo(instance, "loading", now),
    bootedAt: now,
    progressAt: now,
    readyAt: null,
    stoppedByUs: false,
    failureStreak: 0,
    blame: null,
    idleSeconds: 0,
  };
}

export function markGone(instance: Instance, reason: string, now: Date): Instance {
  return {
    ...moveTo(instance, "gone", now),
    goneAt: now,
    goneReason: instance.goneReason ?? reason,
    jobsHeld: null,
  };
}
