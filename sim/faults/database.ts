import { prismaOnPglite } from "@/server/db/pglite-client";
import type { PrismaClient } from "@/server/db/types";
import { preparedEngine } from "@/sim/database/prepared-engine";
import { migratedPglite, resetDatabase } from "@/test/database";

/** One in-memory PostgreSQL, which episodes use one after another. */
export interface EpisodeDatabase {
  /** Empty, and laid out as when it was new, so that a seed does not depend on those before it. */
  fresh(): Promise<PrismaClient>;
  close(): Promise<void>;
}

export async function openEpisodeDatabase(): Promise<EpisodeDatabase> {
  const pglite = await migratedPglite();
  const db = prismaOnPglite(preparedEngine(pglite));
  return {
    async fresh() {
      await resetDatabase(db);
      await pglite.exec(`
        DO $$ BEGIN EXECUTE (
          SELECT 'TRUNCATE ' || string_agg(quote_ident(tablename), ', ') FROM pg_tables
          WHERE schemaname = 'public' AND tablename <> '_prisma_migrations');
        END $$`);
      return db;
    },
    close: () => pglite.close(),
  };
}
