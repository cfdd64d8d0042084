import { readFile } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import { BLANK } from "@/server/db/embedded";
import { migrate } from "@/server/db/migrate";
import { prismaOnPglite } from "@/server/db/pglite-client";
import type { Db } from "@/server/db/types";

/** Runs `body` on an empty database that exists only in memory. */
export async function withScratchDatabase<T>(body: (db: Db) => Promise<T>): Promise<T> {
  const pglite = await PGlite.create({ loadDataDir: new Blob([await readFile(BLANK)]) });
  try {
    await migrate((session) => pglite.transaction(session));
    return await body(prismaOnPglite(pglite));
  } finally {
    await pglite.close();
  }
}
