import {
  messages,
  type PGlite,
  parse,
  protocol,
  type QueryOptions,
  type Results,
} from "@electric-sql/pglite";
import type { Engine } from "@/server/db/pglite-client";

interface Statement {
  name: string;
  parameterTypes: number[];
  fields: Results["fields"];
}

const { serialize, Parser } = protocol;

/** The first byte of each reply that matters, in PostgreSQL's protocol. */
const REPLY = { row: 0x44, complete: 0x43, error: 0x45 };

/**
 * The same PostgreSQL, with each statement prepared once. PGlite's own `query` parses, plans and describes every
 * call in six exchanges, which is most of what a simulated tick costs. The schema must not change afterwards, and
 * rows come as arrays, as Prisma asks for them.
 */
export function preparedEngine(pglite: PGlite): Engine {
  const statements = new Map<string, Statement>();

  function exchange(...requests: Uint8Array[]): Buffer {
    return Buffer.from(pglite.execProtocolRawSync(Buffer.concat([...requests, serialize.sync()])));
  }

  function prepare(text: string): Statement {
    const name = `s${statements.size}`;
    const replies = parseOrThrow(
      exchange(serialize.parse({ name, text }), serialize.describe({ type: "S", name })),
    );
    const fields = replies.find((reply) => reply instanceof messages.RowDescriptionMessage)?.fields ?? [];
    const statement = { name, fields, parameterTypes: parse.parseDescribeStatementResults(replies) };
    statements.set(text, statement);
    return statement;
  }

  async function query<T>(
    text: string,
    parameters: unknown[] = [],
    options?: QueryOptions,
  ): Promise<Results<T>> {
    const { name, fields, parameterTypes } = statements.get(text) ?? prepare(text);
    const values = parameters.map((value, index) =>
      value == null ? null : (pglite.serializers[parameterTypes[index] ?? 0] ?? String)(value),
    );
    const { rows, affectedRows } = readRows(
      exchange(serialize.bind({ statement: name, values }), serialize.execute({})),
    );
    const typed = (value: string | null, column: number): unknown => {
      const type = fields[column]?.dataTypeID ?? 0;
      const parser = options?.parsers?.[type] ?? pglite.parsers[type];
      return value === null || !parser ? value : parser(value);
    };
    return { fields, affectedRows, rows: rows.map((row) => row.map(typed) as T) };
  }

  return {
    query: (...args) => pglite._runExclusiveTransaction(() => query(...args)),
    transaction: (body) => pglite.transaction((tx) => body({ ...tx, query })),
  };
}

function parseOrThrow(bytes: Buffer): messages.BackendMessage[] {
  const replies: messages.BackendMessage[] = [];
  new Parser().parse(new Uint8Array(bytes), (reply) => replies.push(reply));
  const error = replies.find((reply) => reply instanceof messages.DatabaseError);
  if (error) throw error;
  return replies;
}

/** PGlite's parser copies every value twice, which takes about as long as PostgreSQL does to find it. */
function readRows(bytes: Buffer): { rows: (string | null)[][]; affectedRows: number } {
  const rows: (string | null)[][] = [];
  let affectedRows = 0;
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + 1 + bytes.readInt32BE(start + 1);
    if (bytes[start] === REPLY.error) parseOrThrow(bytes);
    if (bytes[start] === REPLY.row) rows.push(readRow(bytes, start + 7, end));
    if (bytes[start] === REPLY.complete) {
      const tag = bytes.toString("latin1", start + 5, end - 1);
      affectedRows = Number(/^(?:INSERT 0|UPDATE|DELETE) (\d+)/.exec(tag)?.[1] ?? 0);
    }
  }
  return { rows, affectedRows };
}

function readRow(bytes: Buffer, start: number, end: number): (string | null)[] {
  const row: (string | null)[] = [];
  for (let at = start; at < end; ) {
    const length = bytes.readInt32BE(at);
    at += 4;
    row.push(length < 0 ? null : bytes.toString("utf8", at, at + length));
    at += Math.max(0, length);
  }
  return row;
}
