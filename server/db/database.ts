import type { InSession } from "./session";
import type { PrismaClient } from "./types";

/** An advisory lock that every running server shares, so that a restore can tell that it is not alone. */
export const SERVING_LOCK = "hashtext('fleetwarden.serving')";

interface Connection {
  db: PrismaClient;
  inSession: InSession;
  close(): Promise<void>;
}

export interface EmbeddedDatabase extends Connection {
  kind: "embedded";
  /** Where its files are. */
  folder: string;
}

export interface ServerDatabase extends Connection {
  kind: "postgresql";
  /**
   * Listens to `channel` until the returned function is called, and reconnects when needed. `onConnect` runs
   * after each connection, since messages sent in between have been missed.
   */
  listen(channel: string, listener: ChannelListener): () => Promise<void>;
  /** Shows other processes that this one is serving, until the returned function is called or it dies. */
  showPresence(processId: string): () => Promise<void>;
}

export interface ChannelListener {
  onMessage(payload: string): void;
  onConnect(): void;
}

export type Database = EmbeddedDatabase | ServerDatabase;

/** Whether a server is running on this database, on any computer. An embedded one is open to this process alone. */
export async function hasRunningServer({ kind, db }: Database): Promise<boolean> {
  if (kind === "embedded") return false;
  const [row] = await db.$queryRawUnsafe<{ free: boolean }[]>(
    `SELECT pg_try_advisory_xact_lock(${SERVING_LOCK}) AS free`,
  );
  return row?.free === false;
}
