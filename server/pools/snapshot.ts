import { isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import { failedBenchmark, isOutbid, isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { isSilent, isSuspect, stoppedByItself } from "@/server/health/condition";
import type { StartupLimits } from "@/server/health/deadlines";
import { isOverdue } from "@/server/health/deadlines";
import { isSafeToDrain } from "@/server/instances/holders";
import { credibleJobsPerHour } from "@/server/market/history";
import { hasRisenInPrice } from "@/server/money/price-rise";
import type { Machine, Policy } from "@/server/planner/types";
import type { Settings } from "@/server/settings/schema";

export type MachineSettings = StartupLimits &
  Pick<Settings, "jobs_per_hour" | "offer_filter" | "tick_seconds">;

export type PolicySettings = Pick<
  Settings,
  | "wait_target_minutes"
  | "wait_target_minutes_by_type"
  | "min_instances"
  | "max_instances"
  | "max_dollars_per_hour"
  | "max_dollars_per_job"
  | "jobs_per_hour"
  | "startup_minutes"
  | "max_idle_minutes"
  | "gather_work"
  | "max_stopped_hours"
  | "worker_download_gb"
>;

const HOLD_MINUTES = 30;

/**
 * The planner does not undo what the agent or the operator has done until it has stood for a while. A disk that
 * the operator chose to keep stays until they say otherwise.
 */
export function isHeld({ trialDollars, heldBy, state, stateSince, readyAt }: Instance, now: Date): boolean {
  if (trialDollars !== null) return true;
  if (heldBy === null) return false;
  if (state === "stopped") return isOperator(heldBy) || minutesSince(stateSince, now) < HOLD_MINUTES;
  return readyAt === null || minutesSince(readyAt, now) < HOLD_MINUTES;
}

/** What `heldBy` becomes when this actor rents, starts or stops a machine. */
export function holderFor(actor: string): string | null {
  return actor === "planner" ? null : actor;
}

function phaseOf(instance: Instance, settings: StartupLimits, now: Date): Machine["phase"] {
  if (instance.state === "destroying") return "leaving";
  if (instance.state === "draining") return "draining";
  if (instance.state === "stopped")
    return stoppedByItself(instance) || isOutbid(instance) ? "unfit" : "stopped";
  if (isStarting(instance))
    return isOverdue(instance, settings, now) || failedBenchmark(instance) ? "unfit" : "starting";
  // A cordon that we did not set is the operator's own, so the machine is no longer capacity.
  if (instance.cordoned && !instance.cordonedByUs) return "draining";
  return isSilent(instance) || isSuspect(instance) ? "unfit" : "ready";
}

/** An instance as the planner sees it. */
export function toMachine(instance: Instance, settings: MachineSettings, now: Date): Machine {
  const phase = phaseOf(instance, settings, now);
  return {
    id: instance.id,
    hostId: instance.hostId,
    gpuName: instance.gpuName,
    gpuCount: instance.gpuCount,
    ramGb: instance.ramGb,
    phase,
    minutesInPhase: Math.max(
      0,
      minutesSince(phase === "starting" ? instance.bootedAt : instance.stateSince, now),
    ),
    restarting: phase === "starting" && instance.firstReadyAt !== null,
    dollarsPerHour: instance.dollarsPerHour,
    // A stopped bid counts at its running price, so the planner gains nothing by stopping one.
    diskDollarsPerHour: instance.bidDollarsPerHour ? instance.dollarsPerHour : instance.diskDollarsPerHour,
    jobsPerHour: credibleJobsPerHour(instance, settings),
    jobsHeld: isSafeToDrain(instance, settings.tick_seconds, now) ? 0 : instance.jobsHeld,
    idleMinutes: instance.idleSeconds / 60,
    completedLast15m: instance.completedLast15m,
    contractMinutesLeft: instance.contractEndsAt && -minutesSince(instance.contractEndsAt, now),
    repriced: hasRisenInPrice(instance, settings),
    held: isHeld(instance, now) || (phase === "draining" && instance.state === "running"),
  };
}

/** The operator's settings as the planner sees them, before the agent's steering and the brakes. */
export function toPolicy(settings: PolicySettings): Policy {
  return {
    waitTargetMinutes: settings.wait_target_minutes,
    waitTargetMinutesByType: settings.wait_target_minutes_by_type,
    minInstances: Math.min(settings.min_instances, settings.max_instances),
    maxInstances: settings.max_instances,
    maxDollarsPerHour: settings.max_dollars_per_hour,
    maxDollarsPerJob: settings.max_dollars_per_job,
    jobsPerHour: settings.jobs_per_hour,
    startupMinutes: settings.startup_minutes,
    maxIdleMinutes: settings.max_idle_minutes,
    gatherWork: settings.gather_work,
    maxStarting: null,
    maxStoppedHours: settings.max_stopped_hours,
    downloadGb: settings.worker_download_gb,
  };
}
