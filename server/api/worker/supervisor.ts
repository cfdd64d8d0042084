import { isDeepStrictEqual } from "node:util";
import { type AlertInput, clearAlert, ofPool, raiseAlert } from "@/server/alerts/raise";
import { msSince, SECOND_MS } from "@/server/core/clock";
import { keyInPool } from "@/server/core/pool-name";
import { type Core, inPool } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { markReady } from "@/server/instances/lifecycle";
import { unattendedSeconds } from "@/server/instances/on-machine";
import { changeInstance } from "@/server/instances/save";
import { isCrashLooping, latestReport, type SupervisorStatus } from "@/server/instances/supervisor";
import { readPools } from "@/server/settings/pools";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";

const MAX_INTERVAL_SECONDS = 5;

/** A report that says nothing new is stored only this often, so that a large fleet seldom takes the lock. */
const MAX_UNSTORED_SECONDS = 60;

/** vast.ai carries out a reboot up to a few minutes after it has accepted it. */
const REBOOT_LAG_MS = 5 * 60 * SECOND_MS;

const DIES_ON_TERM = "dies_on_term";

type Pace = Pick<Settings, "max_unattended_minutes" | "tick_seconds">;

export interface WatchReply {
  unattended_seconds: number;
}

export interface SupervisorReply extends WatchReply {
  /** The number of the drain that the worker should end for, or null while it should run. */
  drain: number | null;
  interval_seconds: number;
}

/** Records a check-in from the watch script, which runs on a machine that has no supervisor. */
export async function hearWatch(core: Core, instance: Instance): Promise<WatchReply> {
  const settings = await readSettings(inPool(core, instance.pool));
  await withFleetLock(core, (tx) =>
    changeInstance(tx, instance.id, (current, now) => inContact(current, settings, now)),
  );
  return { unattended_seconds: unattendedSeconds(settings.max_unattended_minutes) };
}

/** Takes in a supervisor's report, and tells it what to do. `upSeconds` is the time since its machine booted. */
export async function hearSupervisor(
  core: Core,
  found: Instance,
  status: SupervisorStatus,
  upSeconds: number,
): Promise<SupervisorReply> {
  const settings = await readSettings(inPool(core, found.pool));
  const apply = (current: Instance, now: Date): Instance =>
    inContact(
      awaitsReboot(current, upSeconds, now) ? current : withStatus(current, status, now),
      settings,
      now,
    );

  let instance = found;
  if (isWorthStoring(found, apply(found, core.clock.now()), settings)) {
    instance = await withFleetLock(core, async (tx) => {
      const saved = await changeInstance(tx, found.id, apply);
      await announce(tx, found, saved);
      return saved;
    });
  }
  const limit = unattendedSeconds(settings.max_unattended_minutes);
  const interval = Math.min(MAX_INTERVAL_SECONDS, settings.tick_seconds, limit / 4 || Infinity);
  return { drain: wantedDrain(instance), unattended_seconds: limit, interval_seconds: Math.ceil(interval) };
}

/**
 * Returns the drain that the worker should end for, or null. A TERM cannot be undone, so it is ordered only
 * once the drain has been sent and, if we cordoned the worker, it holds no jobs.
 */
function wantedDrain(instance: Instance): number | null {
  if (instance.state === "destroying" || instance.stoppedByUs) return 0;
  if (instance.state !== "draining" || instance.drainHoldsAt === null) return null;
  const begun = (latestReport(instance)?.drain ?? null) !== null;
  return instance.cordonedByUs && instance.jobsHeld !== 0 && !begun ? null : (instance.drainActionId ?? 0);
}

/** True while a reboot that we asked for has not happened, so the report is still from the old supervisor. */
function awaitsReboot({ rebootedAt }: Instance, upSeconds: number, now: Date): boolean {
  const sinceMs = rebootedAt === null ? Infinity : msSince(rebootedAt, now);
  return sinceMs < REBOOT_LAG_MS && (upSeconds - 1) * SECOND_MS > sinceMs;
}

function inContact(instance: Instance, settings: Pace, now: Date): Instance {
  return { ...instance, contactAt: now, unattendedMinutes: settings.max_unattended_minutes ?? 0 };
}

function withStatus(before: Instance, status: SupervisorStatus, now: Date): Instance {
  // The worker counts as ended only for the current drain. After an earlier one it may have restarted.
  const ended = status.state === "ended" && status.drain !== null && status.drain === wantedDrain(before);
  const advanced = isStarting(before) && status.crashes === 0 && status.state !== latestReport(before)?.state;
  const isUnready = !["ready", "finishing", "ended"].includes(status.state);
  const unreadySinceMs = isUnready ? (latestReport(before)?.unreadySinceMs ?? now.getTime()) : null;
  const instance = {
    ...before,
    supervised: true,
    supervisorReport: { ...status, atMs: now.getTime(), unreadySinceMs },
    workerEndedAt: ended ? (before.workerEndedAt ?? now) : null,
    progressAt: advanced ? now : before.progressAt,
  };
  return status.state === "ready" && instance.vastId !== null ? markReady(instance, now) : instance;
}

function isWorthStoring(before: Instance, after: Instance, settings: Pace): boolean {
  const timeless = (instance: Instance): object => ({
    ...instance,
    contactAt: null,
    supervisorReport: { ...latestReport(instance), atMs: null },
  });
  const unstoredMs = Math.abs(Number(after.contactAt) - (latestReport(before)?.atMs ?? 0));
  const limit = unattendedSeconds(settings.max_unattended_minutes);
  const dueMs = Math.min(MAX_UNSTORED_SECONDS, limit / 8 || Infinity) * SECOND_MS;
  return unstoredMs >= dueMs || !isDeepStrictEqual(timeless(before), timeless(after));
}

async function announce(tx: Core, before: Instance, after: Instance): Promise<void> {
  const [was, is] = [latestReport(before), latestReport(after)];
  const beganToLoop = is !== null && isCrashLooping(is) && !(was && isCrashLooping(was));
  if (beganToLoop || after.state !== before.state || (after.workerEndedAt && !before.workerEndedAt)) {
    tx.signals.nudge("reconcile");
  }
  if (is?.died_on_term === was?.died_on_term) return;
  if (is?.died_on_term === true)
    await raiseAlert(tx, ofPool(diesOnTerm(after), after.pool, (await readPools(tx)).length > 1));
  if (is?.died_on_term === false) await clearAlert(tx, keyInPool(after.pool, DIES_ON_TERM));
}

function diesOnTerm({ vastId }: Instance): AlertInput {
  return {
    key: DIES_ON_TERM,
    kind: DIES_ON_TERM,
    severity: "warning",
    title: "The worker dies on TERM instead of finishing its job",
    detail: `A drain killed the worker on instance ${vastId} outright, so any job that it held was cut short. Make it handle SIGTERM: take no new job, finish the one in hand, then exit. For BullMQ: process.once("SIGTERM", () => worker.close().then(() => process.exit(0))). docs/workers.md shows the other queues.`,
  };
}
