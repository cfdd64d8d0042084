import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "./core";
import { transaction } from "./transaction";

type Reader = Pick<Core, "db" | "log">;

/**
 * One stored value, which is checked against its schema at each read. It must be plain JSON, so times in it are
 * epoch milliseconds or ISO strings. The schema has to accept all that earlier releases stored, so a new field
 * is optional or has a default.
 */
export interface Fact<T> {
  read(core: Reader): Promise<T>;
  write(core: Core, value: T): Promise<void>;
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
  const fact = defineSafeguard(key, schema, initial);
  let loggedFault: string | null = null;
  return {
    write: fact.write,
    async read(core) {
      try {
        const value = await fact.read(core);
        loggedFault = null;
        return value;
      } catch (error) {
        if (!(error instanceof UnreadableFact)) throw error;
        const { fault } = error;
        if (fault !== loggedFault)
          core.log.error({ key, fault }, "a stored value is damaged, and is ignored");
        loggedFault = fault;
        return standIn;
      }
    },
  };
}

/**
 * Declares a value that holds back renting or destroying. If it fails its schema, reading it throws
 * `UnreadableFact`, so nothing acts on a guess. Reconcile must read it at every tick, since only reconcile
 * pauses the fleet and sets a damaged value aside.
 */
export function defineSafeguard<T>(key: string, schema: z.ZodType<T>, initial: NoInfer<T>): Fact<T> {
  return {
    async read({ db }) {
      const [row] = await db.$queryRaw<{ value: unknown }[]>`SELECT value FROM "Fact" WHERE key = ${key}`;
      if (!row) return initial;
      const parsed = schema.safeParse(row.value);
      if (parsed.success) return parsed.data;
      const [issue] = parsed.error.issues;
      throw new UnreadableFact(key, `${issue?.path.join(".") || "value"}: ${issue?.message}`);
    },
    async write(core, value) {
      const store = ({ db }: Core): Promise<number> => db.$executeRaw`
        INSERT INTO "Fact" (key, value) VALUES (${key}, ${JSON.stringify(value)}::text::jsonb)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
      await (core.fence ? transaction(core, store) : store(core));
    },
  };
}

/** Moves a value to the key `damaged:KEY`, where a person can still read it, so that the fact starts afresh. */
export async function setAside({ db }: Pick<Core, "db">, key: string): Promise<void> {
  await db.fact.deleteMany({ where: { key: `damaged:${key}` } });
  await db.fact.updateMany({ where: { key }, data: { key: `damaged:${key}` } });
}
