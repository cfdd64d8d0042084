import { after, earliest, latest, MINUTE_MS } from "@/server/core/clock";
import { isStarting } from "@/server/db/instance-state";
import type { Instance, InstanceState } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";

export type StartupLimits = Pick<Settings, "startup_minutes" | "max_startup_minutes">;
type Startup = Pick<Instance, "state" | "bootedAt" | "progressAt">;

/** How long a stage may show no progress, in usual start-ups: 25, 90 and 45 minutes by default. */
const STAGE_PATIENCE: Partial<Record<InstanceState, number>> = {
  loading: 0.5,
  parameters: 1.8,
  benchmark: 0.9,
};

/** An image that does not speak the worker protocol shows nothing until it is ready, so each gets this long. */
const OVERDUE_AFTER_STARTUPS = 1.8;

const FAILS_AFTER_OVERDUE_MINUTES = 30;

function withinLimit(instance: Startup, timing: StartupLimits, time: Date): Date {
  return earliest(time, after(instance.bootedAt, timing.max_startup_minutes * MINUTE_MS));
}

/** When the current stage deserves a look, unless it progresses first. Null when it has no deadline. */
export function stageDeadline(instance: Startup, timing: StartupLimits): Date | null {
  const patience = STAGE_PATIENCE[instance.state];
  if (patience === undefined) return null;
  return withinLimit(
    instance,
    timing,
    after(instance.progressAt, patience * timing.startup_minutes * MINUTE_MS),
  );
}

function overdueAt(instance: Startup, timing: StartupLimits): Date | null {
  const deadline = stageDeadline(instance, timing);
  if (!deadline) return null;
  const grace = after(instance.bootedAt, OVERDUE_AFTER_STARTUPS * timing.startup_minutes * MINUTE_MS);
  return withinLimit(instance, timing, latest(deadline, grace));
}

/** Whether the start-up is so late that the machine no longer counts as capacity. */
export function isOverdue(instance: Startup, timing: StartupLimits, now: Date): boolean {
  const time = overdueAt(instance, timing);
  return time !== null && now >= time;
}

/** Whether it has been overdue for 30 minutes without progress, or is past `max_startup_minutes`. */
export function startupHasFailed(instance: Startup, timing: StartupLimits, now: Date): boolean {
  const time = overdueAt(instance, timing);
  if (!time) return false;
  return now >= withinLimit(instance, timing, after(time, FAILS_AFTER_OVERDUE_MINUTES * MINUTE_MS));
}

/** Starting, and still expected to arrive. */
export function isOnItsWay(instance: Startup, timing: StartupLimits, now: Date): boolean {
  return isStarting(instance) && !isOverdue(instance, timing, now);
}
