import { basename } from "node:path/posix";
import type { Context } from "@/server/context";
import { withDeadline } from "@/server/core/abort";
import { SECOND_MS } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import { type Log, SAVED_PREFIX, storeLog } from "@/server/instances/logs";
import { noteSecretsOf } from "@/server/pools/rollout";
import { isUp } from "@/server/providers/status";
import { readSettings } from "@/server/settings/read";
import { probeHost } from "./evidence/host";
import { containerLog, mayAskForLog, show } from "./evidence/vast";

/** A destroy waits for this, and the machine bills meanwhile. */
const TIMEOUT_MS = 10 * SECOND_MS;

/** Keeps what a destroy would take away: the ends of the log files, and vast.ai's log. Never throws. */
export async function saveLogs(ctx: Context, instance: Instance): Promise<void> {
  const { vastId } = instance;
  if (vastId === null || !instance.managed) return;
  try {
    // A destroy may be repeated many times, and the logs are saved only once.
    const saved = { instanceId: instance.id, source: { startsWith: SAVED_PREFIX } };
    if ((await ctx.db.logChunk.count({ where: saved })) > 0) return;

    const logs = await withDeadline(TIMEOUT_MS, ctx.shutdown, (shutdown) =>
      Promise.all([
        logFiles({ ...ctx, shutdown }, instance, vastId).catch(() => []),
        mayAskForLog(ctx) ? containerLog({ ...ctx, shutdown }, vastId) : [],
      ]),
    );
    await noteSecretsOf(ctx, instance);
    for (const { source, pieces } of logs.flat()) {
      const text = pieces.map((piece) => piece.text).join("\n");
      await storeLog(ctx, instance.id, SAVED_PREFIX + basename(source), text);
    }
  } catch (error) {
    ctx.log.warn({ vastId, err: error }, "logs could not be saved");
  }
}

async function logFiles(ctx: Context, instance: Instance, vastId: number): Promise<Log[]> {
  const row = await show(ctx, vastId);
  if (!row || !isUp(row)) return [];
  const visit = await probeHost(ctx, instance, row, await readSettings(ctx));
  return visit.ok ? visit.reading.logFiles : [];
}
