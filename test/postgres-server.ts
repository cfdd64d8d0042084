import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { pino } from "pino";
import type { ServerDatabase } from "@/server/db/database";
import { openDatabase } from "@/server/db/open";

export interface PostgresServer {
  /** The URL of a new database with nothing in it. */
  createEmptyDatabase(): Promise<string>;
  /** A new database, migrated. It is closed with the server. */
  createDatabase(): Promise<ServerDatabase & { url: string }>;
  /** Another process's connection to the same database. It is closed with the server. */
  connect(url: string): Promise<ServerDatabase>;
  /** Stops the server as a crash would, keeping its files and its port for `resume`. */
  crash(): Promise<void>;
  resume(): Promise<void>;
  close(): Promise<void>;
}

/** The folder of PostgreSQL's server programs, which Debian keeps off the PATH. Null if there is none. */
export function findPostgres(): string | null {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((version) => join(debian, version, "bin")),
    ...(process.env.PATH ?? "").split(delimiter),
  ];
  return (
    folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name)))) ?? null
  );
}

/** Starts a throwaway PostgreSQL on a free loopback port. */
export async function startPostgres(): Promise<PostgresServer> {
  const programs = findPostgres();
  if (!programs) throw new Error("PostgreSQL's server programs (initdb, postgres) are not installed.");
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-postgres-"));
  const options = { cwd: folder, ...unprivilegedUser() };
  if (options.uid && options.gid) chownSync(folder, options.uid, options.gid);
  const initdb = ["-D", folder, "-U", "postgres", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8"];
  execFileSync(join(programs, "initdb"), initdb, { ...options, stdio: "pipe" });

  const port = await freePort();
  const urlOf = (name: string) => `postgresql://postgres@127.0.0.1:${port}/${name}`;
  // Not UTC, so that code which leans on the server's time zone fails here first.
  const settings = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    "TimeZone=Asia/Tokyo",
  ];
  const args = ["-D", folder, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
  const opened: ServerDatabase[] = [];
  let child: ChildProcess;
  let created = 0;
  const killOnExit = () => child.kill("SIGQUIT");

  const server: PostgresServer = {
    async createEmptyDatabase() {
      const name = `test_${++created}`;
      await run(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async createDatabase() {
      const url = await server.createEmptyDatabase();
      return { ...(await server.connect(url)), url };
    },
    async connect(url) {
      const database = (await openDatabase({ url }, pino({ level: "silent" }))) as ServerDatabase;
      opened.push(database);
      return database;
    },
    async crash() {
      if (child.exitCode !== null || child.signalCode !== null) return;
      child.kill("SIGQUIT");
      await once(child, "exit");
    },
    async resume() {
      child = spawn(join(programs, "postgres"), args, { ...options, stdio: "ignore" });
      await untilAccepting(urlOf("postgres"), child);
    },
    async close() {
      await Promise.all(opened.map((database) => database.close()));
      await server.crash();
      process.off("exit", killOnExit);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  process.on("exit", killOnExit);
  await server.resume();
  return server;
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: idOf("-u"), gid: idOf("-g") };
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function run(url: string, sql: string): Promise<void> {
  const client = new pg.Client(url).on("error", () => {});
  try {
    await client.connect();
    await client.query(sql);
  } finally {
    await client.end();
  }
}

async function untilAccepting(url: string, child: ChildProcess): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await run(url, "SELECT 1");
    } catch (error) {
      if (child.exitCode !== null || attempt === 1200)
        throw new Error("PostgreSQL did not start", { cause: error });
      await delay(50);
    }
  }
}
