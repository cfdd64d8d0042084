import { SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { type LogQuery, readLogs, type StoredLine } from "./logs";

const POLL_MS = SECOND_MS / 2;

/** Yields the lines that match, and then what has arrived at each look, until the instance is gone or `stop` aborts. */
export async function* followLogs(
  core: Pick<Core, "db" | "clock">,
  instanceId: number,
  first: LogQuery,
  stop: AbortSignal,
): AsyncGenerator<StoredLine[]> {
  for (let query = first; !stop.aborted; ) {
    // The state is read first, so that the lines saved just before a destroy are not missed.
    const isGone = (await core.db.instance.count({ where: { id: instanceId, state: "gone" } })) > 0;
    const { lines, lastChunk } = await readLogs(core, instanceId, query);
    yield lines;
    if (isGone) return;
    query = { ...first, afterChunk: lastChunk, limit: Number.POSITIVE_INFINITY };
    await core.clock.sleep(POLL_MS, stop).catch(() => {});
  }
}
