import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { PGlite } from "@electric-sql/pglite";
import { pino } from "pino";
import { Secrets } from "@/server/core/secrets";
import type { JobName, Signals } from "@/server/core/signals";
import type { Core } from "@/server/db/core";
import { ensureInstallation } from "@/server/db/installation";
import { migrate } from "@/server/db/migrate";
import { readMigrations } from "@/server/db/migrations";
import { prismaOnPglite } from "@/server/db/pglite-client";
import type { InSession } from "@/server/db/session";
import type { PrismaClient } from "@/server/db/types";
import { preparedEngine } from "@/sim/database/prepared-engine";
import { resetDatabase } from "@/sim/database/reset";
import { simulatedConfig } from "@/sim/virtual/config";
import { type ManualClock, manualClock } from "./clock";

export { type ManualClock, manualClock, resetDatabase };

export interface TestDatabase {
  db: PrismaClient;
  inSession: InSession;
  /** Empties every table and restarts every sequence. */
  reset(): Promise<void>;
  close(): Promise<void>;
}

export interface TestCore extends Core {
  clock: ManualClock;
  signals: Signals & { nudges: JobName[]; changes: number };
}

let shared: Promise<TestDatabase> | undefined;

/** The test file's one in-memory database, migrated. */
export function testDatabase(): Promise<TestDatabase> {
  shared ??= separateDatabase();
  return shared;
}

export async function closeTestDatabase(): Promise<void> {
  const closing = shared;
  shared = undefined;
  await (await closing)?.close();
}

/** Another in-memory database, for a test that needs two. */
export async function separateDatabase(): Promise<TestDatabase> {
  const pglite = await migratedPglite();
  const engine = preparedEngine(pglite);
  const db = prismaOnPglite(engine);
  return {
    db,
    inSession: engine.inSession,
    reset: () => resetDatabase(db),
    close: () => pglite.close(),
  };
}

/**
 * A `Core` on a manual clock that records its signals. Unless `db` is given it uses the file's database, and
 * empties it first. For a second process on the same data, spread it: `{ ...core, processId: "other" }`.
 */
export async function testCore<Overrides extends Partial<Core>>(
  overrides: Overrides = {} as Overrides,
): Promise<TestCore & Overrides> {
  const db = overrides.db ?? (await testDatabase()).db;
  if (!overrides.db) await resetDatabase(db);
  const clock = overrides.clock ?? manualClock();
  const identity = { tag: "test", secret: "test-installation-secret", createdAt: clock.now() };
  await db.installation.createMany({ data: overrides.installation ?? identity, skipDuplicates: true });
  return {
    db,
    clock,
    random: seededRandom(),
    log: pino({ level: process.env.TEST_LOG ?? "silent" }),
    config: simulatedConfig(),
    installation: await ensureInstallation(db, clock),
    secrets: new Secrets(),
    signals: recordedSignals(),
    processId: "test",
    ...overrides,
  } as TestCore & Overrides;
}

/** Creating a database takes seconds, so the result is kept for as long as the migrations stay the same. */
export async function migratedPglite(): Promise<PGlite> {
  const migrations = readMigrations();
  const key = createHash("sha256").update(JSON.stringify(migrations)).digest("hex").slice(0, 16);
  const cache = fileURLToPath(new URL(`../node_modules/.cache/fleetwarden/${key}.tar`, import.meta.url));
  if (existsSync(cache)) return PGlite.create({ loadDataDir: new Blob([readFileSync(cache)]) });

  const pglite = await PGlite.create();
  await migrate((body) => pglite.transaction(body), migrations);
  await pglite.exec("CHECKPOINT");
  const dump = await pglite.dumpDataDir("none");
  mkdirSync(dirname(cache), { recursive: true });
  writeFileSync(`${cache}.${process.pid}`, Buffer.from(await dump.arrayBuffer()));
  renameSync(`${cache}.${process.pid}`, cache);
  return pglite;
}

function recordedSignals(): TestCore["signals"] {
  const signals: TestCore["signals"] = {
    nudges: [],
    changes: 0,
    nudge: (job) => void signals.nudges.push(job),
    changed: () => void signals.changes++,
  };
  return signals;
}

function seededRandom(): () => number {
  let draws = 0;
  return () => createHash("sha256").update(String(draws++)).digest().readUInt32BE() / 2 ** 32;
}
