import { readFile } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import { BLANK } from "@/server/db/embedded";
import { migrate } from "@/server/db/migrate";
import { prismaOnPglite } from "@/server/db/pglite-client";
import type { Db } from "@/server/db/types";
import { optimiseWasmSparingly } from "@/server/db/wasm";
import { preparedEngine } from "@/sim/database/prepared-engine";

/** Runs `body` on an empty database that exists only in memory. */
export async function withScratchDatabase<T>(body: (db: Db) => Promise<T>): Promise<T> {
  optimiseWasmSparingly();
  const pglite = await PGlite.create({ loadDataDir: new Blob([await readFile(BLANK)]) });
  try {
    await migrate((session) => pglite.transaction(session));
    return await body(prismaOnPglite(preparedEngine(pglite)));
  } finally {
    await pglite.close();
  }
}
