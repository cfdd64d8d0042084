import type { Logger } from "pino";
import type { Clock } from "@/server/core/clock";
import type { Config } from "@/server/core/config";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Secrets } from "@/server/core/secrets";
import type { Signals } from "@/server/core/signals";
import type { Db, Installation } from "./types";

/** All that code may use inside a transaction: the database, and nothing that leaves the process. */
export interface Core {
  db: Db;
  clock: Clock;
  /** Uniform in [0, 1). Not for secrets. */
  random: () => number;
  log: Logger;
  config: Config;
  installation: Installation;
  secrets: Secrets;
  signals: Signals;
  /** Names this process as a lease's holder. */
  processId: string;
  /**
   * Set for work under a lease. It runs before each transaction and each write of a fact, and throws once the
   * lease is lost.
   */
  fence?: (db: Db) => Promise<void>;
  /** The pool whose facts, instances and queue are meant. Without one, that is the pool `default`. */
  pool?: string;
}

/** The same services, for work on one pool. */
export function inPool<T extends Pick<Core, "db">>(core: T, pool: string): T & { pool: string } {
  return { ...core, pool };
}

export function poolOf({ pool }: Pick<Core, "pool">): string {
  return pool ?? DEFAULT_POOL;
}
