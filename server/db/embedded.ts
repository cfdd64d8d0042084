import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Logger } from "pino";
import { extract } from "tar";
import { SECOND_MS } from "@/server/core/clock";
import { describeError, Problem } from "@/server/core/errors";
import { PACKAGE_ROOT } from "@/server/core/package";
import type { EmbeddedDatabase } from "./database";
import { lockDirectory } from "./directory-lock";
import { freeBytes, MEGABYTE } from "./disk";
import { DurablePGlite, syncPath } from "./durable-pglite";
import { diskFull, storageProblem } from "./failure";
import { type Engine, prismaOnPglite } from "./pglite-client";
import { optimiseWasmSparingly } from "./wasm";

/** The PostgreSQL inside the pinned PGlite. It cannot open another major version's files. */
const POSTGRES_MAJOR = "19";

/** Made by the build, in scripts/db-blank.mjs. */
export const BLANK = join(PACKAGE_ROOT, "prisma/generated/blank.tgz");

/** A new database takes 40 MB, and recovering one may need a new 16 MB log segment. */
const BYTES_TO_CREATE = 64 * MEGABYTE;
const BYTES_TO_START = 20 * MEGABYTE;

const RESTART_GAP_MS = 3 * SECOND_MS;

export async function openEmbedded(dataDir: string, log: Logger): Promise<EmbeddedDatabase> {
  const folder = resolve(dataDir, "database");
  const unlock = await lockDirectory(dataDir);
  optimiseWasmSparingly();
  try {
    if (!existsSync(folder)) await create(folder);
    const engine = restarting(await start(folder), () => start(folder), log);
    const db = prismaOnPglite(engine);
    return {
      kind: "embedded",
      folder,
      db,
      inSession: (body) => engine.transaction(body),
      close: () =>
        db
          .$disconnect()
          .then(() => engine.close())
          .finally(unlock),
    };
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** Builds the database in a temporary folder and renames it, so a crash never leaves half a database. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  requireSpace(dirname(folder), BYTES_TO_CREATE);
  mkdirSync(draft, { mode: 0o700 });
  await extract({ file: BLANK, cwd: draft, strict: true });
  for (const path of ["", ...readdirSync(draft, { recursive: true, encoding: "utf8" })]) {
    syncPath(join(draft, path));
  }
  renameSync(draft, folder);
  syncPath(dirname(folder));
}

function checkVersion(folder: string): void {
  const file = join(folder, "PG_VERSION");
  // PGlite would create a new database over the remains of this one.
  if (!existsSync(file)) {
    const message = `${folder} is not a whole database. Move it away, and restore a backup or start afresh.`;
    throw new Problem(500, "database_damaged", message);
  }
  const major = readFileSync(file, "utf8").trim();
  if (major !== POSTGRES_MAJOR) {
    const message = `${folder} was written by PostgreSQL ${major}, and this release embeds ${POSTGRES_MAJOR}. Run \`fleetwarden backup\` with the release that wrote it, move the folder away, and run \`fleetwarden restore\` with this one.`;
    throw new Problem(409, "database_version", message);
  }
}

function requireSpace(folder: string, bytes: number): void {
  const free = freeBytes(folder);
  if (free < bytes) throw diskFull(`${folder} has ${Math.floor(free / MEGABYTE)} MB free`);
}

async function start(folder: string): Promise<DurablePGlite> {
  checkVersion(folder);
  requireSpace(folder, BYTES_TO_START);
  const pglite = new DurablePGlite(folder);
  try {
    await pglite.waitReady;
    return pglite;
  } catch (error) {
    await pglite.close();
    const message = `The embedded database in ${folder} did not start: ${describeError(error)}`;
    throw storageProblem(error) ?? new Problem(503, "database_unavailable", message);
  }
}

/** After a crash, the next query starts a new PGlite instance, which recovers from the write-ahead log. */
function restarting(
  first: DurablePGlite,
  startAgain: () => Promise<DurablePGlite>,
  log: Logger,
): Engine & { close(): Promise<void> } {
  let current = first;
  let restart: Promise<void> | null = null;
  let closed = false;

  async function replaceCrashed(): Promise<void> {
    try {
      await current.close();
      current = await startAgain();
      log.info("The embedded database has recovered");
    } finally {
      // For a short time callers share this outcome, so that a full disk does not cause a restart per query.
      setTimeout(() => {
        restart = null;
      }, RESTART_GAP_MS).unref();
    }
  }

  async function running(): Promise<DurablePGlite> {
    if (current.crash && !closed) {
      restart ??= replaceCrashed();
      await restart;
    }
    return current;
  }

  return {
    query: async (sql, parameters, options) => (await running()).query(sql, parameters, options),
    transaction: async (body) => (await running()).transaction(body),
    async close() {
      closed = true;
      await restart?.catch(() => {});
      await current.close();
    },
  };
}
