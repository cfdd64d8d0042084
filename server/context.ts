import type { Core } from "@/server/db/core";
import type { DemandSource } from "@/server/demand/types";
import type { LlmClient } from "@/server/llm/client";
import type { Provider } from "@/server/providers/types";
import type { SshClient } from "@/server/ssh/client";

/** All that a job needs: the core services and the clients for the outside world. */
export interface Context extends Core {
  fetch: typeof fetch;
  provider: Provider;
  /** The source of every pool without a queue of its own. Null until the operator configures one. */
  demand: DemandSource | null;
  /** The pools' own queues, by the name of the pool. */
  ownQueues?: ReadonlyMap<string, DemandSource>;
  /** Null while the agent is off. */
  llm: LlmClient | null;
  ssh: SshClient;
  /** Aborts when the process begins to shut down. */
  shutdown: AbortSignal;
}
