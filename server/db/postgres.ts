import { setTimeout as delay } from "node:timers/promises";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Logger } from "pino";
import { SECOND_MS } from "@/server/core/clock";
import { describeError, Problem } from "@/server/core/errors";
import { SERVING_LOCK, type ServerDatabase } from "./database";
import { databaseUnavailable } from "./failure";
import type { Session } from "./session";
import { PrismaClient } from "./types";

/**
 * Prisma's adapter reads and writes times correctly only in UTC and ISO form, whatever the server's defaults. The
 * rest frees, within 30 s, the locks of a replica that froze in mid-transaction or lost its network.
 */
const SESSION_SETTINGS = `
  SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 1; SET search_path = public;
  SET idle_in_transaction_session_timeout = '30s';
  SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3`;

/** Longer than any transaction may last. A connection that is busy beyond it has lost its network. */
const MAX_BUSY_MS = 40 * SECOND_MS;
const PING_MS = 15 * SECOND_MS;
const RECONNECT_MS = SECOND_MS;

export function connectPostgres(url: string, log: Logger): ServerDatabase {
  const schema = /[?&]schema=([^&]*)/.exec(url)?.[1] ?? "public";
  if (schema !== "public") {
    const message =
      "DATABASE_URL names a schema. Fleetwarden uses `public`, so give it a database of its own.";
    throw new Problem(400, "invalid_database_url", message);
  }
  const config: pg.ClientConfig = {
    connectionString: url,
    connectionTimeoutMillis: 10 * SECOND_MS,
    keepAlive: true,
    application_name: "fleetwarden",
  };
  const db = new PrismaClient({ adapter: new PrismaPg(createPool(config), { disposeExternalPool: true }) });
  return {
    kind: "postgresql",
    db,
    inSession: (body) => inSession(config, body),
    listen: (channel, listener) =>
      stayConnected(config, log, async (client) => {
        client.on("notification", ({ payload }) => listener.onMessage(payload ?? ""));
        await client.query(`LISTEN ${channel}`);
        listener.onConnect();
      }),
    // The server frees a session's locks when its connection closes, as it does when the process dies.
    showPresence: (processId) =>
      stayConnected(config, log, (client) =>
        client.query(
          `SELECT pg_advisory_lock_shared(${SERVING_LOCK}), pg_advisory_lock_shared(hashtext($1))`,
          [processId],
        ),
      ),
    close: () => db.$disconnect(),
  };
}

function createPool(config: pg.ClientConfig): pg.Pool {
  const pool = new pg.Pool({ ...config, max: 10, onConnect: (client) => client.query(SESSION_SETTINGS) });
  // We close a connection that is busy for too long. `query_timeout` would instead return it to the pool with
  // its transaction still open.
  const deadlines = new WeakMap<pg.PoolClient, NodeJS.Timeout>();
  pool.on("acquire", (client) => {
    deadlines.set(client, setTimeout(() => (client as unknown as pg.Client).end(), MAX_BUSY_MS).unref());
  });
  pool.on("release", (_error, client) => clearTimeout(deadlines.get(client)));
  // The pool drops an idle connection that breaks, and the next query reports what is wrong.
  pool.on("error", () => {});
  return pool;
}

async function connect(config: pg.ClientConfig): Promise<pg.Client> {
  // A broken connection also fails the query that uses it, which is where it is handled.
  const client = new pg.Client(config).on("error", () => {});
  try {
    await client.connect();
    await client.query(SESSION_SETTINGS);
    return client;
  } catch (error) {
    await client.end();
    throw databaseUnavailable(`DATABASE_URL: ${describeError(error)}`);
  }
}

async function inSession<T>(config: pg.ClientConfig, body: (session: Session) => Promise<T>): Promise<T> {
  const client = await connect(config);
  try {
    await client.query("BEGIN");
    const result = await body({
      query: async <Row>(sql: string, parameters?: unknown[]) => ({
        rows: (await client.query(sql, parameters)).rows as Row[],
      }),
      exec: (script) => client.query(script),
    });
    await client.query("COMMIT");
    return result;
  } finally {
    await client.end();
  }
}

/** Keeps one connection of its own open, and calls `prepare` on each new one, until it is stopped. */
function stayConnected(
  config: pg.ClientConfig,
  log: Logger,
  prepare: (client: pg.Client) => Promise<unknown>,
): () => Promise<void> {
  let stopped = false;
  let interrupt = new AbortController();
  const rest = (ms: number): Promise<void> =>
    delay(stopped ? 0 : ms, undefined, { signal: interrupt.signal });

  async function holdUntilLost(): Promise<void> {
    const client = await connect({ ...config, query_timeout: PING_MS });
    const lost = interrupt;
    client.on("end", () => lost.abort());
    try {
      await prepare(client);
      // An idle connection would never notice that its network has gone.
      while (!stopped) await rest(PING_MS).then(() => client.query("SELECT 1"));
    } finally {
      await client.end();
    }
  }

  async function keepHolding(): Promise<void> {
    while (!stopped) {
      await holdUntilLost().catch((error) =>
        log.debug({ error: describeError(error) }, "A connection ended"),
      );
      interrupt = new AbortController();
      await rest(RECONNECT_MS).catch(() => {});
    }
  }

  const holding = keepHolding();
  return () => {
    stopped = true;
    interrupt.abort();
    return holding;
  };
}
