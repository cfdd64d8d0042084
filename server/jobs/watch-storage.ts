import { pageDirectly } from "@/server/alerts/direct";
import { type AlertInput, syncAlerts } from "@/server/alerts/raise";
import type { Context } from "@/server/context";
import { MINUTE_MS, msSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Database } from "@/server/db/database";
import { freeBytes, MEGABYTE, storageFact } from "@/server/db/disk";
import { storageProblem } from "@/server/db/failure";

/** Renting stops here, while there is still room to record the destroys that end the bills. */
const LOW_DISK_BYTES = 200 * MEGABYTE;

/** A restart or a failover is over sooner, and pages nobody. */
const PAGE_AFTER_MS = MINUTE_MS;

interface Outage {
  since: Date;
  alert: AlertInput;
  paged: boolean;
}

/** The returned check tries a write. It remembers an outage in memory, there being nowhere else to keep it. */
export function createStorageWatch(ctx: Context, database: Database): () => Promise<void> {
  let outage: Outage | null = null;

  return async () => {
    try {
      await recordDiskSpace(ctx, database);
    } catch (error) {
      const problem = storageProblem(error);
      if (!problem) throw error;
      outage ??= beginOutage(ctx, problem.message);
      if (outage.paged || msSince(outage.since, ctx.clock.now()) < PAGE_AFTER_MS) return;
      outage.paged = true;
      return pageDirectly(ctx, outage.alert, "raised");
    }
    const ended = outage;
    outage = null;
    if (ended) await endOutage(ctx, ended);
  };
}

async function recordDiskSpace(ctx: Context, database: Database): Promise<void> {
  const problem = lowDisk(database);
  await storageFact.write(ctx, { problem });
  const title = "The database's disk is nearly full";
  await syncAlerts(ctx, "storage", problem ? [storageAlert("storage:disk", title, problem)] : []);
}

function lowDisk(database: Database): string | null {
  if (database.kind !== "embedded" || freeBytes(database.folder) >= LOW_DISK_BYTES) return null;
  return `Less than ${LOW_DISK_BYTES / MEGABYTE} MB is free at ${database.folder}. Nothing is rented until space is freed.`;
}

function beginOutage(ctx: Context, message: string): Outage {
  ctx.log.error(message);
  const detail = `${message} Rented machines go on billing.`;
  const alert = storageAlert("storage:outage", "Fleetwarden cannot write to its database", detail);
  return { since: ctx.clock.now(), alert, paged: false };
}

async function endOutage(ctx: Context, { since, alert, paged }: Outage): Promise<void> {
  ctx.log.info(`The database is back after ${duration(msSince(since, ctx.clock.now()) / MINUTE_MS)}`);
  ctx.signals.nudge("reconcile");
  ctx.signals.changed();
  if (paged) await pageDirectly(ctx, alert, "cleared");
}

function storageAlert(key: string, title: string, detail: string): AlertInput {
  return { key, kind: "storage", severity: "critical", title, detail };
}
