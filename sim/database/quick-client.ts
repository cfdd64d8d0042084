import type { PGlite, Transaction } from "@electric-sql/pglite";
import { type Engine, prismaOnPglite } from "@/server/db/pglite-client";
import { type Db, Prisma, type PrismaClient } from "@/server/db/types";
import { Connection } from "./connection";
import { plainSql } from "./plain-sql";
import { Turns } from "./turns";

type Args = Record<string, unknown> | undefined;
type Model = Record<string, (args: Args) => Promise<unknown>>;
type Template = [strings: TemplateStringsArray | Prisma.Sql, ...values: unknown[]];

const READS = /^(find|count|aggregate|groupBy)/;

/**
 * A Prisma client that gives the same answers for much less CPU time, which it can because nothing else uses the
 * database. A read of tables that have not changed is answered from memory, raw SQL and plain reads go straight to
 * PostgreSQL, and a transaction is just a turn on the one connection.
 */
export function quickClient(pglite: PGlite): PrismaClient {
  const connection = new Connection(pglite);
  const { cache } = connection;
  const query: Engine["query"] = async (...given) => connection.run(...given);
  const rollback = async (): Promise<void> => connection.end("ROLLBACK");
  // Prisma opens transactions of its own, for an operation of several statements.
  const prisma = prismaOnPglite({
    query,
    transaction: (body) => connection.atomically(() => body({ query, rollback } as Transaction)),
  });

  function operate(table: string, verb: string, args: Args): unknown {
    const plain = plainSql(table, verb, args);
    if (plain?.answer === "changed")
      return { count: connection.run(plain.text, plain.parameters).affectedRows };
    if (plain) {
      const rows = connection.rows(plain.text, plain.parameters);
      if (plain.answer === "rows") return rows;
      if (plain.answer === "count") return rows[0]?.count;
      if (plain.answer === "row" || rows[0]) return rows[0] ?? null;
    }
    // Prisma's own promise does nothing until it is awaited.
    return Promise.resolve((Reflect.get(prisma, propertyOf(table)) as Model)[verb]?.(args));
  }

  function model(table: string, turns: Turns): Model {
    const method = (verb: string): Model[string] =>
      READS.test(verb)
        ? async (args) =>
            turns.take(() => cache.read(table + verb + keyOf(args), () => operate(table, verb, args)))
        : async (args) => turns.take(() => operate(table, verb, args));
    return new Proxy({} as Model, { get: (made, verb: string) => (made[verb] ??= method(verb)) });
  }

  function client(turns: Turns): Db {
    const models = Object.keys(Prisma.ModelName).map((table) => [propertyOf(table), model(table, turns)]);
    return {
      ...Object.fromEntries(models),
      $queryRaw: async (...template: Template) =>
        turns.take(() => cache.read(keyOf(template), () => connection.rows(...toSql(template)))),
      $executeRaw: async (...template: Template) =>
        turns.take(() => connection.run(...toSql(template)).affectedRows),
      $executeRawUnsafe: async (text: string, ...values: unknown[]) =>
        turns.take(() => connection.run(text, values).affectedRows),
    };
  }

  const onConnection = new Turns();
  const inOpenTransaction = new Turns();
  const tx = client(inOpenTransaction);
  const $transaction = async <T>(body: (tx: Db) => Promise<T>): Promise<T> =>
    onConnection.take(() =>
      // Queries that a failed body has left behind must not run after the rollback.
      connection.atomically(() => body({ ...tx }).finally(() => inOpenTransaction.take(() => {}))),
    );
  return { ...client(onConnection), $transaction } as PrismaClient;
}

function propertyOf(table: string): string {
  return table.charAt(0).toLowerCase() + table.slice(1);
}

function toSql([strings, ...values]: Template): [text: string, parameters: unknown[]] {
  const sql = "text" in strings ? strings : Prisma.sql(strings, ...values);
  return [sql.text, sql.values.map((value) => (value instanceof Date ? value.toISOString() : value))];
}

function keyOf(query: unknown): string {
  return JSON.stringify(query, (_, value) => (typeof value === "bigint" ? `${value}n` : value));
}
