import type { Logger } from "pino";
import type { Database } from "./database";
import { storageProblem } from "./failure";
import { voidLeases } from "./lease";
import { migrate } from "./migrate";

export type DatabaseLocation = { dataDir: string } | { url: string };

/** Opens the database, creating and migrating it as needed. */
export async function openDatabase(location: DatabaseLocation, log: Logger): Promise<Database> {
  // Loaded on demand: the embedded engine costs hundreds of megabytes that a PostgreSQL user should not pay.
  const database =
    "url" in location
      ? (await import("./postgres")).connectPostgres(location.url, log)
      : await (await import("./embedded")).openEmbedded(location.dataDir, log);
  try {
    await migrate(database.inSession);
    // We hold the directory's lock, so whoever held a lease is dead.
    if (database.kind === "embedded") await voidLeases(database);
    return database;
  } catch (error) {
    await database.close();
    throw storageProblem(error) ?? error;
  }
}
