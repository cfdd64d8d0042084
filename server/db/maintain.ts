import type { Database } from "./database";

/** Vacuums and checkpoints the embedded database, which has no background processes to do so. */
export async function maintain(database: Database, { analyze }: { analyze: boolean }): Promise<void> {
  if (database.kind !== "embedded") return;
  await database.db.$executeRawUnsafe(analyze ? "VACUUM (ANALYZE)" : "VACUUM");
  await database.db.$executeRawUnsafe("CHECKPOINT");
}
