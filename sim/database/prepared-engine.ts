import {
  messages,
  type PGlite,
  parse,
  protocol,
  type QueryOptions,
  type Results,
} from "@electric-sql/pglite";
import type { Engine } from "@/server/db/pglite-client";
import type { InSession } from "@/server/db/session";
import { bindMessage } from "./bind";
import { type Replies, readReplies } from "./replies";

/** The product has some 250 statements. Lists of ids make more, one for each length. */
export const MAX_STATEMENTS = 400;

/** A longer statement is a long list, which takes much memory to keep and seldom comes again. */
const MAX_KEPT_PARAMETERS = 100;

const UNNAMED = "";

interface Statement {
  name: string;
  parameterTypes: number[];
  fields: Results["fields"];
}

export interface PreparedEngine extends Engine {
  inSession: InSession;
}

const { serialize } = protocol;
const EXECUTE = serialize.execute({});

/**
 * Runs Prisma's queries with each statement prepared once. PGlite's own `query` parses, plans and describes every
 * call, which costs several times what most of ours take to run. Rows come as arrays, as Prisma asks for them.
 * It relies on PGlite's private members, so it is only for the in-memory databases of simulations and tests.
 */
export function preparedEngine(pglite: PGlite): PreparedEngine {
  /** By their text, the least recently used first. */
  const statements = new Map<string, Statement>();
  let named = 0;

  /** Sync commits a statement that is in no transaction. */
  async function send(...requests: Uint8Array[]): Promise<Replies> {
    const chunks: Buffer[] = [];
    const onRawData = (chunk: Uint8Array): void => void chunks.push(Buffer.from(chunk));
    await pglite.execProtocolRawStream(Buffer.concat([...requests, serialize.sync()]), {
      syncToFs: false,
      onRawData,
    });
    return readReplies(Buffer.concat(chunks));
  }

  async function prepare(name: string, text: string): Promise<Statement> {
    const { descriptions } = await send(
      serialize.parse({ name, text }),
      serialize.describe({ type: "S", name }),
    );
    const fields =
      descriptions.find((reply) => reply instanceof messages.RowDescriptionMessage)?.fields ?? [];
    return { name, fields, parameterTypes: parse.parseDescribeStatementResults(descriptions) };
  }

  async function kept(text: string): Promise<Statement> {
    const statement = statements.get(text) ?? (await prepare(`kept ${++named}`, text));
    statements.delete(text);
    statements.set(text, statement);
    if (statements.size > MAX_STATEMENTS) await forgetAllBut(MAX_STATEMENTS);
    return statement;
  }

  async function forgetAllBut(count: number): Promise<void> {
    for (const [oldest, { name }] of statements) {
      if (statements.size <= count) break;
      statements.delete(oldest);
      await send(serialize.close({ type: "S", name }));
    }
  }

  async function run<T>(text: string, parameters: unknown[], options?: QueryOptions): Promise<Results<T>> {
    const { name, fields, parameterTypes } =
      parameters.length > MAX_KEPT_PARAMETERS ? await prepare(UNNAMED, text) : await kept(text);
    const values = parameters.map((value, index) =>
      value == null ? null : (pglite.serializers[parameterTypes[index] ?? 0] ?? String)(value),
    );
    const replies = await send(bindMessage(name, values), EXECUTE);
    const parsers = fields.map(({ dataTypeID: type }) => options?.parsers?.[type] ?? pglite.parsers[type]);
    const typed = (value: string | null, column: number): unknown => {
      const parser = parsers[column];
      return value === null || !parser ? value : parser(value);
    };
    return {
      fields,
      affectedRows: replies.changedRows,
      rows: replies.rows.map((row) => row.map(typed) as T),
    };
  }

  const query: Engine["query"] = (text, parameters = [], options) =>
    pglite.runExclusive(() => run(text, parameters, options));

  return {
    inSession: (body) =>
      pglite.transaction(async (session) => {
        // A session may replace the tables and types that the statements name, as a restore does.
        await forgetAllBut(0);
        return body(session);
      }),
    async query(...given) {
      await pglite._checkReady();
      return pglite._runExclusiveTransaction(() => query(...given));
    },
    transaction: (body) =>
      // Once the transaction has ended, its own `query` gives the refusal.
      pglite.transaction((tx) =>
        body({ ...tx, query: (...given) => (tx.closed ? tx.query : query)(...given) }),
      ),
  };
}
