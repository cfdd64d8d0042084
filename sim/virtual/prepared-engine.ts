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
  /** What PostgreSQL said of its parameters and its columns. */
  description: messages.BackendMessage[];
}

const { serialize, Parser } = protocol;

/**
 * The same PostgreSQL, with each statement prepared once. PGlite's own `query` parses, plans and describes every
 * call in six exchanges, which is most of what a simulated tick costs. The schema must not change afterwards.
 */
export function preparedEngine(pglite: PGlite): Engine {
  const statements = new Map<string, Statement>();
  const parser = new Parser();

  function exchange(...requests: Uint8Array[]): messages.BackendMessage[] {
    const replies: messages.BackendMessage[] = [];
    const bytes = pglite.execProtocolRawSync(Buffer.concat([...requests, serialize.sync()]));
    parser.parse(bytes, (reply) => replies.push(reply));
    const error = replies.find((reply) => reply instanceof messages.DatabaseError);
    if (error) throw error;
    return replies;
  }

  function prepare(text: string): Statement {
    const name = `s${statements.size}`;
    const description = exchange(serialize.parse({ name, text }), serialize.describe({ type: "S", name }));
    const statement = { name, description, parameterTypes: parse.parseDescribeStatementResults(description) };
    statements.set(text, statement);
    return statement;
  }

  async function query<T>(
    text: string,
    parameters: unknown[] = [],
    options?: QueryOptions,
  ): Promise<Results<T>> {
    const { name, description, parameterTypes } = statements.get(text) ?? prepare(text);
    const values = parameters.map((value, index) =>
      value == null ? null : (pglite.serializers[parameterTypes[index] ?? 0] ?? String)(value),
    );
    const replies = exchange(serialize.bind({ statement: name, values }), serialize.execute({}));
    return parse.parseResults([...description, ...replies], pglite.parsers, options)[0] as Results<T>;
  }

  return {
    query: (...args) => pglite._runExclusiveTransaction(() => query(...args)),
    transaction: (body) => pglite.transaction((tx) => body({ ...tx, query })),
  };
}
