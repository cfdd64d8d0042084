import type { JobName } from "@/server/core/signals";
import type { Core } from "./core";
import type { Db, PrismaClient } from "./types";

/** Long enough for a slow disk; short enough that a stuck process cannot hold a lock past its lease. */
const LIMITS = { maxWait: 30_000, timeout: 30_000 };

const open = new WeakSet<Db>();

/**
 * Runs `body` atomically, or as part of the transaction that `core` is already in. The body must query only
 * through `tx`: on the embedded database, any other query would wait for the transaction for ever.
 */
export async function transaction<T>(core: Core, body: (tx: Core) => Promise<T>): Promise<T> {
  if (open.has(core.db)) return body(core);

  const nudges = new Set<JobName>();
  let changed = false;
  const signals = {
    nudge: (job: JobName): void => {
      nudges.add(job);
    },
    changed: (): void => {
      changed = true;
    },
  };
  const result = await (core.db as PrismaClient).$transaction(async (db) => {
    open.add(db);
    await core.fence?.(db);
    return body({ ...core, db, signals, fence: undefined });
  }, LIMITS);

  for (const job of nudges) core.signals.nudge(job);
  if (changed) core.signals.changed();
  return result;
}
