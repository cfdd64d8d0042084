import { pageDirectly } from "@/server/alerts/direct";
import { type AlertInput, syncAlerts } from "@/server/alerts/raise";
import type { Context } from "@/server/context";
import { MINUTE_MS, msSince } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { duration } from "@/server/core/format";
import type { Database } from "@/server/db/database";
import { freeBytes, MEGABYTE, storageFact } from "@/server/db/disk";
import { storageProblem } from "@/server/db/failure";

/** Renting stops below this much free space, while there is still room to record destroys. */
const LOW_DISK_BYTES = 200 * MEGABYTE;

/** An outage pages only after this long, so that a database restart or failover wakes nobody. */
const PAGE_AFTER_MS = MINUTE_MS;

interface Outage {
  since: Date;
  alert: AlertInput;
  paged: boolean;
}

/** Returns a check that tries to write to the database. An outage is remembered in memory, as it cannot be stored. */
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
  const alert = database.kind === "embedded" ? diskAlert(database.folder) : null;
  await storageFact.write(ctx, { problem: alert?.detail ?? null });
  await syncAlerts(ctx, "storage", alert ? [alert] : []);
}

function diskAlert(folder: string): AlertInput | null {
  try {
    if (freeBytes(folder) >= LOW_DISK_BYTES) return null;
  } catch (error) {
    // Files that are open can still be written, so commits would go on succeeding and be lost at the next start.
    const detail = `${folder} cannot be found (${describeError(error)}). Nothing is rented. Put it back, or stop Fleetwarden and restore a backup.`;
    return storageAlert("storage:folder", "The database's folder is gone", detail);
  }
  const detail = `Less than ${LOW_DISK_BYTES / MEGABYTE} MB is free at ${folder}. Nothing is rented until space is freed.`;
  return storageAlert("storage:disk", "The database's disk is nearly full", detail);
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
