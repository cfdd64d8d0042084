import type { Logger } from "pino";
import type { Clock } from "@/server/core/clock";
import type { Config } from "@/server/core/config";
import type { Secrets } from "@/server/core/secrets";
import type { Signals } from "@/server/core/signals";
import type { Db, Installation } from "@/server/db/types";
import type { DemandSource } from "@/server/demand/types";
import type { LlmClient } from "@/server/llm/client";
import type { VastClient } from "@/server/providers/vast/types";
import type { SshClient } from "@/server/ssh/client";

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
  /** Set for work under a lease. It runs first in each transaction and each write of a fact, and throws once the lease is lost. */
  fence?: (db: Db) => Promise<void>;
}

/** The core and the outside world. `cli/` builds one; the fault simulation builds another. */
export interface Context extends Core {
  fetch: typeof fetch;
  vast: VastClient;
  /** Null until the operator configures one. */
  demand: DemandSource | null;
  /** Null while the agent is off. */
  llm: LlmClient | null;
  ssh: SshClient;
  /** Aborts when the process begins to shut down. */
  shutdown: AbortSignal;
}
