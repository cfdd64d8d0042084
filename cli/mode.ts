import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import pg from "pg";
import type { Config } from "@/server/core/config";
import { describeError } from "@/server/core/errors";
import type { Environment } from "./environment/variables";
import type { ModeOptions } from "./options";

export type Mode = Config["mode"] | "rehearsal";

const IN_USE_FILE = "in-use";
const UNDEFINED_TABLE = "42P01";

/**
 * Chooses live mode if there is an API key, and otherwise the sandbox. Throws if the key is missing but real
 * machines may still be billing.
 */
export async function chooseMode(env: Environment, options: ModeOptions): Promise<Mode> {
  if (options.sandbox) return "sandbox";
  if (env.VAST_API_KEY) return "live";
  if (await hasBeenLive(env)) {
    throw new Error(
      "VAST_API_KEY is not set, but this installation has been live, and its machines may still be billing. " +
        "Set the key, or add --sandbox (`npm start -- --sandbox`) to run the sandbox, which leaves the live data alone.",
    );
  }
  return "sandbox";
}

/** Each mode has a folder and a database of its own, so their data cannot mix. */
export function modeFolder(env: Environment, mode: Mode): string {
  const given = env.FLEETWARDEN_DATA_DIR?.replace(/^~(?=\/|$)/, homedir());
  return join(resolve(given ?? envPaths("fleetwarden", { suffix: "" }).data), mode);
}

export function createModeFolder(env: Environment, mode: Mode): string {
  const folder = modeFolder(env, mode);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    const fix = "Fix its permissions, or set FLEETWARDEN_DATA_DIR to another folder.";
    throw new Error(`Cannot write to the data directory ${folder} (${describeError(error)}). ${fix}`);
  }
  return folder;
}

/** Records that live mode has run, so machines may be rented. `doctor` and `status` do not call this. */
export function markInUse(env: Environment, mode: Mode): void {
  if (mode === "live") writeFileSync(join(createModeFolder(env, mode), IN_USE_FILE), "");
}

/** Throws if this mode was never started, since opening it would create a misleading empty database. */
export async function requireData(env: Environment, mode: Mode): Promise<void> {
  const folder = modeFolder(env, mode);
  if (mode === "live" ? await hasBeenLive(env) : existsSync(folder)) return;
  const place =
    mode === "live" && env.DATABASE_URL ? "on the database at DATABASE_URL" : `in ${dirname(folder)}`;
  const fix = "Run this as the user, and with the .env and FLEETWARDEN_DATA_DIR, that it runs with.";
  throw new Error(`Fleetwarden has never been started ${mode === "live" ? "live " : ""}${place}. ${fix}`);
}

export async function hasBeenLive(env: Environment): Promise<boolean> {
  if (existsSync(join(modeFolder(env, "live"), IN_USE_FILE))) return true;
  // A new container has an empty folder, so check PostgreSQL too, which only live mode writes to.
  return env.DATABASE_URL ? hasTicked(env.DATABASE_URL) : false;
}

async function hasTicked(url: string): Promise<boolean> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: 10_000,
    query_timeout: 10_000,
  });
  try {
    await client.connect();
    return (await client.query(`SELECT FROM "Fact" WHERE key = 'listing'`)).rowCount === 1;
  } catch (error) {
    if (error instanceof pg.DatabaseError && error.code === UNDEFINED_TABLE) return false;
    throw new Error(`Cannot read the database at DATABASE_URL: ${describeError(error)}`);
  } finally {
    await client.end();
  }
}
