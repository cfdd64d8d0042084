import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";
import { describeError } from "@/server/core/errors";
import type { CurioAddress } from "./address";

const CONNECT_TIMEOUT_MS = 4_000;
const STATEMENT_TIMEOUT_MS = 10_000;
const MAX_ATTEMPTS = 4;

/** The pause doubles at each try, since an immediate repeat would meet the same write or clock skew. */
const FIRST_PAUSE_MS = 100;

/** YugabyteDB asks for a transaction to be repeated far more often than PostgreSQL does, even a read. */
const REPEAT_CODES = new Set(["40001", "40P01"]);

/** SQLSTATEs that are about one node: its connections, its resources, its shutdown, or being a standby. */
const NODE_TROUBLE = /^(08|53|57P|58|XX|25006)/;

export type Query = <Row>(text: string, values?: unknown[]) => Promise<Row[]>;

export interface TransactionOptions {
  write?: boolean;
  timeoutMs?: number;
}

export interface CurioConnection {
  /** Runs `body` on one snapshot, and again from the start if the database asks or a node fails. */
  transact<T>(body: (query: Query) => Promise<T>, options?: TransactionOptions): Promise<T>;
  close(): Promise<void>;
}

/** Stays with the host that last answered, and tries the others in turn when it fails. */
export function connectToCurio(address: CurioAddress): CurioConnection {
  const nodes = address.hosts.map(({ name, connectionString }) => ({
    name,
    pool: openPool(connectionString),
  }));
  let current = 0;

  return {
    async transact(body, options = {}) {
      const failures: string[] = [];
      for (const node of [...nodes.slice(current), ...nodes.slice(0, current)]) {
        try {
          const result = await withRepeats(() => transactOn(node.pool, address.schema, body, options));
          current = nodes.indexOf(node);
          return result;
        } catch (error) {
          if (!isNodeTrouble(error)) throw error;
          failures.push(`${node.name}: ${describeError(error)}`);
        }
      }
      throw new Error(failures.join("; "));
    },
    async close() {
      await Promise.all(nodes.filter(({ pool }) => !pool.ending).map(({ pool }) => pool.end()));
    },
  };
}

/** The database answered, and what it holds is not usable. Another node would say the same. */
export class CurioSchemaError extends Error {}

function isNodeTrouble(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return NODE_TROUBLE.test(error.code ?? "");
  return !(error instanceof CurioSchemaError);
}

function openPool(connectionString: string): pg.Pool {
  const pool = new pg.Pool({
    connectionString,
    application_name: "fleetwarden",
    max: 3,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
  });
  // A dropped connection fails the next query. Without listeners it would end the process as well.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return pool;
}

async function withRepeats<T>(attempt: () => Promise<T>): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      const mayRepeat = error instanceof pg.DatabaseError && REPEAT_CODES.has(error.code ?? "");
      if (!mayRepeat || attempts === MAX_ATTEMPTS) throw error;
    }
    await delay(FIRST_PAUSE_MS * 2 ** (attempts - 1));
  }
}

async function transactOn<T>(
  pool: pg.Pool,
  schema: string,
  body: (query: Query) => Promise<T>,
  { write = false, timeoutMs = STATEMENT_TIMEOUT_MS }: TransactionOptions,
): Promise<T> {
  const client = await pool.connect();
  // The server's timeout cannot fire on a node that has hung, so the client has a slightly longer one.
  const query: Query = async (text, values) => {
    const config = { text, values, query_timeout: timeoutMs + 1_000 };
    return (await client.query(config)).rows;
  };
  try {
    await query(write ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    // Local to the transaction, so that a pooler in between does not matter.
    await query(
      `SELECT set_config('search_path', quote_ident($1), true), set_config('statement_timeout', $2, true),
        set_config('timezone', 'UTC', true)`,
      [schema, String(timeoutMs)],
    );
    const result = await body(query);
    await query("COMMIT");
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back without waiting for a server that may be dead.
    client.release(true);
    throw error;
  }
}
