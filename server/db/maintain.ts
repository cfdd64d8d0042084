import type { Database } from "./database";

/** A server does all this for itself. The embedded database has no background processes. */
export async function maintain(database: Database, { analyze }: { analyze: boolean }): Promise<void> {
  if (database.kind !== "embedded") return;
  await database.db.$executeRawUnsafe(analyze ? "VACUUM (ANALYZE)" : "VACUUM");
  await database.db.$executeRawUnsafe("CHECKPOINT");
}
