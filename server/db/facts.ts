import { z } from "zod";
import { Problem } from "@/server/core/errors";
import { keyInPool } from "@/server/core/pool-name";
import { type Core, poolOf } from "./core";
import { transaction } from "./transaction";
import { Prisma } from "./types";

type Reader = Pick<Core, "db" | "log" | "pool">;

/**
 * One stored value, which is checked against its schema at each read. It must be plain JSON, so times in it are
 * epoch milliseconds or ISO strings. The schema has to accept all that earlier releases stored, so a new field
 * is optional or has a default.
 */
export interface Fact<T> {
  read(core: Reader): Promise<T>;
  write(core: Core, value: T): Promise<void>;
}

/** A value for each pool. `read` and `write` take the core's own pool, and the others take one query for many. */
export interface PoolFact<T> extends Fact<T> {
  readAll(core: Reader, pools: readonly { name: string }[]): Promise<(pool: string) => T>;
  writeAll(core: Core, values: readonly (readonly [pool: string, value: T])[]): Promise<void>;
}

/**
 * The schema for a computed number. JSON stores NaN and Infinity as null, read here as 0, so never use it for
 * a price.
 */
export const figureSchema = z
  .number()
  .nullable()
  .transform((figure) => figure ?? 0);

/** Wraps the schema of an object, so that it also reads a field under the name that an earlier release stored. */
export function withOldName<T>(
  old: string,
  name: keyof NoInfer<T> & string,
  schema: z.ZodType<T>,
): z.ZodType<T> {
  return z.preprocess(
    (value) =>
      value && typeof value === "object" && old in value
        ? { [name]: Reflect.get(value, old), ...value }
        : value,
    schema,
  );
}

export class UnreadableFact extends Problem {
  constructor(
    readonly key: string,
    readonly fault: string,
  ) {
    super(
      503,
      "unreadable_fact",
      `The stored value "${key}" is damaged (${fault}). The next tick sets it aside.`,
    );
  }
}

/**
 * Declares a value that is safe to lose. One that fails its schema is logged, and reads as `standIn` until it is
 * next written. If losing it could rent or destroy a machine, use `defineSafeguard`.
 */
export function defineFact<T>(
  key: string,
  schema: z.ZodType<T>,
  initial: NoInfer<T>,
  standIn: NoInfer<T> = initial,
): Fact<T> {
  return stored(() => key, initial, lenient(schema, standIn));
}

/**
 * Declares a value that holds back renting or destroying. If it fails its schema, reading it throws
 * `UnreadableFact`, so nothing acts on a guess. Reconcile must read it at every tick, since only reconcile
 * pauses the fleet and sets a damaged value aside.
 */
export function defineSafeguard<T>(key: string, schema: z.ZodType<T>, initial: NoInfer<T>): Fact<T> {
  return stored(() => key, initial, strict(schema));
}

/** Like `defineFact`, with a value for each pool. */
export function definePoolFact<T>(
  key: string,
  schema: z.ZodType<T>,
  initial: NoInfer<T>,
  standIn: NoInfer<T> = initial,
): PoolFact<T> {
  return stored((pool) => keyInPool(pool, key), initial, lenient(schema, standIn));
}

/** Like `defineSafeguard`, with a value for each pool. */
export function definePoolSafeguard<T>(key: string, schema: z.ZodType<T>, initial: NoInfer<T>): PoolFact<T> {
  return stored((pool) => keyInPool(pool, key), initial, strict(schema));
}

type Parse<T> = (value: unknown, key: string, log: Core["log"]) => T;

function strict<T>(schema: z.ZodType<T>): Parse<T> {
  return (value, key) => {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    throw new UnreadableFact(key, faultIn(parsed.error));
  };
}

function lenient<T>(schema: z.ZodType<T>, standIn: T): Parse<T> {
  const loggedFaults = new Map<string, string | null>();
  return (value, key, log) => {
    const parsed = schema.safeParse(value);
    const fault = parsed.success ? null : faultIn(parsed.error);
    if (fault && fault !== loggedFaults.get(key))
      log.error({ key, fault }, "a stored value is damaged, and is ignored");
    loggedFaults.set(key, fault);
    return parsed.success ? parsed.data : standIn;
  };
}

function faultIn({ issues: [issue] }: z.ZodError): string {
  return `${issue?.path.join(".") || "value"}: ${issue?.message}`;
}

function stored<T>(keyOf: (pool: string) => string, initial: T, parse: Parse<T>): PoolFact<T> {
  const fact: PoolFact<T> = {
    async readAll({ db, log }, pools) {
      const keys = pools.map(({ name }) => keyOf(name));
      const rows = await db.$queryRaw<{ key: string; value: unknown }[]>`
        SELECT key, value FROM "Fact" WHERE key IN (${Prisma.join(keys)})`;
      const values = new Map(rows.map(({ key, value }) => [key, parse(value, key, log)]));
      return (pool) => (values.has(keyOf(pool)) ? (values.get(keyOf(pool)) as T) : initial);
    },
    async writeAll(core, values) {
      if (values.length === 0) return;
      const rows = values.map(
        ([pool, value]) => Prisma.sql`(${keyOf(pool)}, ${JSON.stringify(value)}::text::jsonb)`,
      );
      const store = ({ db }: Core): Promise<number> => db.$executeRaw`
        INSERT INTO "Fact" (key, value) VALUES ${Prisma.join(rows)}
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
      await (core.fence ? transaction(core, store) : store(core));
    },
    read: async (core) => (await fact.readAll(core, [{ name: poolOf(core) }]))(poolOf(core)),
    write: (core, value) => fact.writeAll(core, [[poolOf(core), value]]),
  };
  return fact;
}

/** Drops what was stored for a pool that has gone, so that a new one of its name starts afresh. */
export async function forgetPoolFacts({ db }: Pick<Core, "db">, pool: string): Promise<void> {
  await db.$executeRaw`DELETE FROM "Fact" WHERE starts_with(key, ${`${pool}/`})`;
}

/** Moves a value to the key `damaged:KEY`, where a person can still read it, so that the fact starts afresh. */
export async function setAside({ db }: Pick<Core, "db">, key: string): Promise<void> {
  await db.fact.deleteMany({ where: { key: `damaged:${key}` } });
  await db.fact.updateMany({ where: { key }, data: { key: `damaged:${key}` } });
}
