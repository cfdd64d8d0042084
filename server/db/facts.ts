import type { Core } from "./core";
import { transaction } from "./transaction";

export interface Fact<T> {
  read(core: Pick<Core, "db">): Promise<T>;
  write(core: Core, value: T): Promise<void>;
}

/**
 * Declares one stored value. It must be plain JSON, so times in it are epoch milliseconds or ISO strings.
 * A release that changes the shape changes the key, or migrates the row.
 */
export function defineFact<T>(key: string, initial: T): Fact<T> {
  return {
    async read({ db }) {
      const [row] = await db.$queryRaw<{ value: T }[]>`SELECT value FROM "Fact" WHERE key = ${key}`;
      return row ? row.value : initial;
    },
    async write(core, value) {
      const store = ({ db }: Core): Promise<number> => db.$executeRaw`
        INSERT INTO "Fact" (key, value) VALUES (${key}, ${JSON.stringify(value)}::text::jsonb)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
      await (core.fence ? transaction(core, store) : store(core));
    },
  };
}
