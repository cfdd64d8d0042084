import pg from "pg";
import { z } from "zod";
import { listOf } from "@/server/core/bounded";
import { nearestName, quoted } from "../names";
import { parseReply, parseValue } from "../parse";
import { replyReader } from "../reply";
import { MAX_ROWS, REPLY_FIELDS, replySchema } from "../reply-schema";
import { totalOf } from "../totals";
import type { SourceNotice } from "../types";
import type { QueueKind } from "./types";

const TIMEOUT_MS = 10_000;
const MAX_CHARACTERS = 4 * 1024 * 1024;
const COLUMNS = [...REPLY_FIELDS, "type"];

const figure = z.number().nullish();
const typedRows = z.array(
  z.looseObject({
    type: z.coerce.string(),
    pending: z.number(),
    running: figure,
    oldest_pending_seconds: figure,
    completed_last_15m: figure,
  }),
);

export const sql: QueueKind = {
  title: "The SQL queue",
  address: { schemes: ["postgres:", "postgresql:"], example: "postgres://USER:PASSWORD@HOST:5432/DATABASE" },
  open(address) {
    const readReply = replyReader();
    return {
      async read(now, { queue_sql, queue_names }, except) {
        if (queue_sql === null) throw new Error("set queue_sql to a SELECT with a column `pending`");
        const { columns, json } = await select(address, queue_sql).catch(explain);
        const reading = readReply(parseValue(toReply(columns, json), replySchema), queue_names, now, except);
        return { ...reading, notices: [...(reading.notices ?? []), ...misspeltColumns(columns)] };
      },
      close: () => {},
    };
  },
};

/** A connection for each reading leaves none open, and nothing that a query did to its session lasts. */
async function select(connectionString: string, query: string): Promise<{ columns: string[]; json: string }> {
  const client = new pg.Client({
    connectionString,
    application_name: "fleetwarden",
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS + 1_000,
  }).on("error", () => {});
  // A last semicolon is usual, and so is a comment after it. With a parameter, PostgreSQL takes only one statement.
  const from = `SELECT * FROM (\n${query.replace(/;(?:\s|--[^\n]*(?:\n|$))*$/, "")}\n) AS queue_sql LIMIT $1`;
  try {
    await client.connect();
    await client.query(`BEGIN READ ONLY; SET LOCAL statement_timeout = ${TIMEOUT_MS}`);
    const { fields } = await client.query(from, [0]);
    // As JSON, counts of every numeric type arrive as numbers, and the server can cut the result short.
    const { rows } = await client.query(
      `SELECT left(coalesce(json_agg(result.*), '[]')::text, ${MAX_CHARACTERS}) AS json FROM (${from}) AS result`,
      [MAX_ROWS + 1],
    );
    if (rows[0].json.length >= MAX_CHARACTERS) throw new Error("the result of queue_sql is larger than 4 MB");
    return { columns: fields.map(({ name }) => name), json: rows[0].json };
  } finally {
    await client.end();
  }
}

function explain(cause: unknown): never {
  if (!(cause instanceof pg.DatabaseError)) throw cause;
  if (cause.code?.startsWith("28"))
    throw new Error("PostgreSQL refused the user name or password in QUEUE_URL", { cause });
  if (/^(42601|0A000|25006)$/.test(cause.code ?? ""))
    throw new Error("queue_sql must be one SELECT that only reads", { cause });
  throw cause;
}

/** One row of totals, or a row for each job type, in the form that `DEMAND_URL` answers in. */
function toReply(columns: string[], json: string): unknown {
  if (!columns.includes("pending")) {
    throw new Error(`queue_sql needs a column named \`pending\`, and has ${columns.map(quoted).join(", ")}`);
  }
  const rows = parseReply(json, listOf(z.looseObject({}), MAX_ROWS));
  if (rows.some(({ pending }) => pending === null)) {
    throw new Error("`pending` is NULL, which is unknown and not zero. Use count(*), or coalesce(…, 0)");
  }
  if (!columns.includes("type")) {
    if (rows.length === 1) return rows[0];
    throw new Error(`queue_sql gave ${rows.length} rows. It must give one, or have a column named \`type\``);
  }
  const queue = parseReply(json, typedRows);
  const total = (column: "pending" | "running" | "completed_last_15m"): number | null =>
    columns.includes(column) ? totalOf(queue.map((row) => row[column] ?? null)) : null;
  const ages = queue.flatMap((row) => row.oldest_pending_seconds ?? []);
  return {
    pending: total("pending"),
    running: total("running"),
    completed_last_15m: total("completed_last_15m"),
    oldest_pending_seconds: ages.length > 0 ? Math.max(...ages) : null,
    upcoming: queue.flatMap(({ type, upcoming }) =>
      [upcoming ?? []].flat().map((batch) => ({ ...batch, type })),
    ),
    queue,
  };
}

function misspeltColumns(columns: string[]): SourceNotice[] {
  return columns.flatMap((column) => {
    const nearest = COLUMNS.includes(column) ? null : nearestName(column, COLUMNS);
    if (nearest === null) return [];
    const message = `The column ${quoted(column)} of \`queue_sql\` is not read. Did you mean \`${nearest}\`?`;
    return { code: "unknown_column", status: "warn", message, fix: "Rename the column." };
  });
}
