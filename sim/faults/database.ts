import { Prisma, type PrismaClient } from "@/server/db/types";
import { quickClient } from "@/sim/database/quick-client";
import { migratedPglite, resetDatabase } from "@/test/database";

/** One in-memory PostgreSQL, which episodes use one after another. */
export interface EpisodeDatabase {
  /** Empty, and laid out as when it was new, so that a seed does not depend on those before it. */
  fresh(): Promise<PrismaClient>;
  close(): Promise<void>;
}

export async function openEpisodeDatabase(): Promise<EpisodeDatabase> {
  const pglite = await migratedPglite();
  // Planning a statement takes longer than running it on tables this small, and no commit has to last.
  await pglite.exec("SET plan_cache_mode = force_generic_plan; SET synchronous_commit = off");
  const db = quickClient(pglite);
  return {
    async fresh() {
      await resetDatabase(db);
      // This gives the emptied pages back. TRUNCATE would too, but is slow and has every statement planned again.
      await db.$executeRawUnsafe(`VACUUM ${Object.keys(Prisma.ModelName).map((table) => `"${table}"`)}`);
      return db;
    },
    close: () => pglite.close(),
  };
}
