import type { Logger } from "pino";
import type { Database } from "./database";
import { storageProblem } from "./failure";
import { voidLeases } from "./lease";
import { migrate } from "./migrate";

export type DatabaseLocation = { dataDir: string } | { url: string };

/** Opens the database, creating and migrating it as needed. */
export async function openDatabase(location: DatabaseLocation, log: Logger): Promise<Database> {
  // Each driver is loaded on demand, since the embedded engine takes hundreds of megabytes of memory.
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
