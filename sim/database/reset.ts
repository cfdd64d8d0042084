import type { Db } from "@/server/db/types";

/** Works on either database. DELETE is many times quicker than TRUNCATE on small tables. */
export async function resetDatabase(db: Db): Promise<void> {
  await db.$executeRawUnsafe(`
    DO $$ DECLARE name text; BEGIN
      SET LOCAL session_replication_role = replica;
      FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_prisma_migrations'
      LOOP EXECUTE format('DELETE FROM %I', name); END LOOP;
      PERFORM setval(seqrelid, seqstart, false) FROM pg_sequence;
    END $$`);
}
