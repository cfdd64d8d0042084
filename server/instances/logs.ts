import { lastLines, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";

/** What is kept of one instance's logs. The oldest lines make room. */
export const MAX_LOG_BYTES = 2 * 1024 * 1024;
export const MAX_LOG_CHUNKS = 2_000;

/** Marks the sources that we saved before a destroy. A worker cannot choose it, since it has a colon. */
export const SAVED_PREFIX = "saved:";

const MAX_LINE_CHARACTERS = 2_000;
const MAX_SOURCES = 20;
const MAX_EVIDENCE_SOURCES = 6;
const EVIDENCE_BYTES_PER_SOURCE = 48 * 1024;

export interface StoredLine {
  source: string;
  /** When we received it. */
  at: Date;
  text: string;
}

export interface LogQuery {
  /** Plain text to find, ignoring case. */
  search?: string;
  source?: string;
  /** Only lines that arrived later. */
  since?: Date;
  /** The `lastChunk` of an earlier reading, to get only what has been stored since. */
  afterChunk?: bigint;
  limit: number;
}

/** Makes a host's text fit to store and to show a model. A progress bar's carriage returns become lines. */
export function cleanLog({ secrets }: Pick<Core, "secrets">, text: string): string {
  return secrets.clean(text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
}

export async function storeLog(core: Core, instanceId: number, source: string, raw: string): Promise<void> {
  const lines = cleanLog(core, raw)
    .split("\n")
    .filter((line) => line.trim() !== "");
  if (lines.length === 0) return;
  const text = lines.map((line) => truncate(line, MAX_LINE_CHARACTERS)).join("\n");
  await core.db.logChunk.createMany({
    data: { instanceId, source, text, bytes: Buffer.byteLength(text), at: core.clock.now() },
  });
  await core.db.$executeRaw`
    DELETE FROM "LogChunk" WHERE "instanceId" = ${instanceId} AND id <= (
      SELECT max(id) FROM (
        SELECT id, sum(bytes) OVER newer AS bytes, count(*) OVER newer AS chunks
        FROM "LogChunk" WHERE "instanceId" = ${instanceId} WINDOW newer AS (ORDER BY id DESC)
      ) AS kept WHERE bytes > ${MAX_LOG_BYTES} OR chunks > ${MAX_LOG_CHUNKS})`;
}

/** The last `limit` lines that match, oldest first, with how many match in all. */
export async function readLogs(
  { db }: Pick<Core, "db">,
  instanceId: number,
  { search = "", source, since, afterChunk = 0n, limit }: LogQuery,
): Promise<{ lines: StoredLine[]; matches: number; sources: string[]; lastChunk: bigint }> {
  const chunks = await db.logChunk.findMany({
    where: { instanceId, id: { gt: afterChunk } },
    select: { id: true, source: true, at: true, text: true },
    orderBy: { id: "asc" },
  });
  const needle = search.trim().toLowerCase();
  const newestFirst: StoredLine[] = [];
  let matches = 0;
  for (const chunk of chunks.toReversed()) {
    if ((source && chunk.source !== source) || (since && chunk.at <= since)) continue;
    const found = chunk.text.split("\n").filter((text) => text.toLowerCase().includes(needle));
    matches += found.length;
    const wanted = found.reverse().slice(0, limit - newestFirst.length);
    for (const text of wanted) newestFirst.push({ source: chunk.source, at: chunk.at, text });
  }
  const sources = [...new Set(chunks.map((chunk) => chunk.source))].slice(-MAX_SOURCES).sort();
  return { lines: newestFirst.reverse(), matches, sources, lastChunk: chunks.at(-1)?.id ?? afterChunk };
}

/** Text from one log, oldest piece first. */
export interface Log {
  source: string;
  /** Each with the latest time at which it can have been written. */
  pieces: { text: string; writtenAtMs: number }[];
}

/** The end of each log that the worker has pushed lately, for a diagnosis. */
export async function latestPushes(
  { db }: Pick<Core, "db">,
  instanceId: number,
): Promise<{ logs: Log[]; lastAt: Date | null }> {
  const newestFirst = await db.$queryRaw<{ source: string; text: string; atMs: number }[]>`
    SELECT source, text, (extract(epoch FROM at) * 1000)::float8 AS "atMs" FROM (
      SELECT *, sum(bytes) OVER (PARTITION BY source ORDER BY id DESC) - bytes AS newer
      FROM "LogChunk" WHERE "instanceId" = ${instanceId} AND NOT starts_with(source, ${SAVED_PREFIX})
    ) AS chunks WHERE newer < ${EVIDENCE_BYTES_PER_SOURCE} ORDER BY id DESC`;
  const sources = [...new Set(newestFirst.map(({ source }) => source))].slice(0, MAX_EVIDENCE_SOURCES);
  const logs = sources.sort().map((source) => ({
    source: `pushed:${source}`,
    pieces: newestFirst
      .filter((chunk) => chunk.source === source)
      .map(({ text, atMs }) => ({ text: lastLines(text, EVIDENCE_BYTES_PER_SOURCE), writtenAtMs: atMs }))
      .reverse(),
  }));
  return { logs, lastAt: newestFirst[0] ? new Date(newestFirst[0].atMs) : null };
}
