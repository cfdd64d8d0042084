import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { z } from "zod";
import { describeError, Problem } from "@/server/core/errors";

// A backup is gzipped JSON lines: a header, then each table's heading and rows, then an end that counts the rows.
// Values are PostgreSQL's own text, which every version reads back exactly.

export const FORMAT = "fleetwarden-backup";

/** Far above any row that we store. A longer line means some other kind of file. */
const MAX_LINE_CHARACTERS = 32_000_000;

const headerSchema = z.object({
  format: z.literal(FORMAT),
  release: z.string(),
  mode: z.enum(["sandbox", "live"]),
  installation: z.string(),
  created_at: z.iso.datetime(),
  migrations: z.array(z.object({ name: z.string(), checksum: z.string() })).min(1),
  /** The last id that each sequence gave. */
  sequences: z.record(z.string(), z.int()),
});

const entrySchema = z.union([
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ end: z.literal(true), rows: z.int() }),
]);

export type Header = z.infer<typeof headerSchema>;

/** Rows of one table, each the text of a JSON array. */
export interface Batch {
  table: string;
  columns: string[];
  rows: string[];
}

const BATCH_CHARACTERS = 1_000_000;

/** As in `fleetwarden-2026-03-02T12-00-00.jsonl.gz`, which sorts by age. */
export function backupName(prefix: string, time: Date): string {
  return `${prefix}-${time.toISOString().slice(0, 19).replaceAll(":", "-")}.jsonl.gz`;
}

export async function readHeader(path: string): Promise<Header> {
  for await (const line of readLines(path)) return parse(headerSchema, line, path);
  throw unreadable(path, "it is empty");
}

/** Throws, after the last batch, unless the file was whole. */
export async function* readBatches(path: string): AsyncGenerator<Batch> {
  const lines = readLines(path);
  await lines.next();
  let batch: Batch | null = null;
  let characters = 0;
  let rows = 0;
  let expectedRows: number | null = null;

  for await (const line of lines) {
    const isRow = line.startsWith("[");
    if (batch?.rows.length && (!isRow || characters >= BATCH_CHARACTERS)) {
      yield batch;
      batch = { table: batch.table, columns: batch.columns, rows: [] };
      characters = 0;
    }
    if (isRow && batch) {
      batch.rows.push(line);
      characters += line.length;
      rows++;
    } else {
      const entry = parse(entrySchema, line, path);
      if ("end" in entry) expectedRows = entry.rows;
      else batch = { ...entry, rows: [] };
    }
  }
  if (rows !== expectedRows) throw unreadable(path, "it is incomplete");
}

/** Reads the whole file, and gives the number of rows in it. */
export async function verifyBackup(path: string): Promise<number> {
  await readHeader(path);
  let rows = 0;
  for await (const batch of readBatches(path)) rows += batch.rows.length;
  return rows;
}

async function* readLines(path: string): AsyncGenerator<string> {
  // `pipeline` passes any failure on to the last stream, whose iteration then throws it.
  const text = pipeline(createReadStream(path), createGunzip(), () => {}).setEncoding("utf8");
  let rest = "";
  try {
    for await (const chunk of text as AsyncIterable<string>) {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      if (rest.length > MAX_LINE_CHARACTERS) throw new Error("it has a line that is too long");
      yield* lines;
    }
    if (rest) yield rest;
  } catch (error) {
    const isNotGzip = describeError(error) === "incorrect header check";
    throw unreadable(path, isNotGzip ? "it is not gzipped" : describeError(error));
  }
}

function parse<T>(schema: z.ZodType<T>, line: string, path: string): T {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    throw unreadable(path, "its contents are something else");
  }
}

function unreadable(path: string, cause: string): Problem {
  return new Problem(400, "invalid_backup", `Cannot read ${path} as a Fleetwarden backup: ${cause}.`);
}
