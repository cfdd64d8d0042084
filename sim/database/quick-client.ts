import { type PGlite, type Transaction, types } from "@electric-sql/pglite";
import pLimit from "p-limit";
import { type Engine, prismaOnPglite } from "@/server/db/pglite-client";
import { type Db, Prisma, type PrismaClient } from "@/server/db/types";
import { preparedEngine } from "./prepared-engine";
import { ReadCache } from "./read-cache";

type Method = (...args: unknown[]) => Promise<unknown>;
type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

const READS = /^(find|count|aggregate|groupBy)/;

/** Where Prisma's answer to a raw query differs from PGlite's. */
const RAW_PARSERS = {
  [types.INT8]: (text: string) => BigInt(text),
  [types.NUMERIC]: (text: string) => new Prisma.Decimal(text),
};

/**
 * A Prisma client that gives the same answers for much less CPU time, which it can because nothing else uses the
 * database. A read of tables that have not changed is answered from memory, raw SQL goes straight to PostgreSQL,
 * and a transaction is just a turn on the one connection.
 */
export function quickClient(pglite: PGlite): PrismaClient {
  const engine = preparedEngine(pglite);
  const cache = new ReadCache();
  let inTransaction = false;

  const query: Engine["query"] = async <T>(...given: Parameters<Engine["query"]>) => {
    const results = await engine.query<T>(...given);
    cache.noteStatement(given[0], given[1] ?? [], results.affectedRows ?? 0);
    return results;
  };

  async function atomically<T>(body: () => Promise<T>): Promise<T> {
    if (inTransaction) return body();
    await engine.query("BEGIN");
    inTransaction = true;
    try {
      const result = await body();
      await engine.query("COMMIT");
      return result;
    } catch (error) {
      cache.clear();
      await engine.query("ROLLBACK");
      throw error;
    } finally {
      inTransaction = false;
    }
  }

  // Prisma opens transactions of its own, for an operation of several statements.
  const rollback = async (): Promise<void> => {
    cache.clear();
    await engine.query("ROLLBACK");
  };
  const prisma = prismaOnPglite({
    query,
    transaction: (body) => atomically(() => body({ query, rollback } as Transaction)),
  });

  function raw(
    strings: TemplateStringsArray | Prisma.Sql,
    values: unknown[],
  ): ReturnType<typeof query<unknown[]>> {
    const sql = "text" in strings ? strings : Prisma.sql(strings, ...values);
    const parameters = sql.values.map((value) => (value instanceof Date ? value.toISOString() : value));
    return query(sql.text, parameters, { parsers: RAW_PARSERS });
  }

  function model(name: string, inTurn: InTurn): object {
    const methods = Reflect.get(prisma, name) as Record<string, Method>;
    const operation = (verb: string, args: unknown): Promise<unknown> => {
      const run = async (): Promise<unknown> => methods[verb]?.(args);
      return READS.test(verb) ? cache.read(JSON.stringify([name, verb, args]), run) : run();
    };
    return new Proxy(
      {},
      { get: (_, verb: string) => (args: unknown) => inTurn(() => operation(verb, args)) },
    );
  }

  function client(inTurn: InTurn): Db {
    const names = Object.keys(Prisma.ModelName).map((name) =>
      name.replace(/^./, (first) => first.toLowerCase()),
    );
    return {
      ...Object.fromEntries(names.map((name) => [name, model(name, inTurn)])),
      $queryRaw: (strings: TemplateStringsArray, ...values: unknown[]) =>
        inTurn(() =>
          cache.read(JSON.stringify([strings, values]), async () => {
            const { fields, rows } = await raw(strings, values);
            return rows.map((row) =>
              Object.fromEntries(fields.map(({ name }, column) => [name, row[column]])),
            );
          }),
        ),
      $executeRaw: async (strings: TemplateStringsArray, ...values: unknown[]) =>
        (await inTurn(() => raw(strings, values))).affectedRows,
      $executeRawUnsafe: async (text: string, ...values: unknown[]) =>
        (await inTurn(() => query(text, values))).affectedRows,
    } as unknown as Db;
  }

  const onConnection = pLimit(1);
  const inOpenTransaction = pLimit(1);
  const tx = client(inOpenTransaction);
  const $transaction = <T>(body: (tx: Db) => Promise<T>): Promise<T> =>
    // Queries that a failed body has left behind must not run after the rollback.
    onConnection(() => atomically(() => body({ ...tx }).finally(() => inOpenTransaction(() => {}))));
  return { ...client(onConnection), $transaction } as PrismaClient;
}
