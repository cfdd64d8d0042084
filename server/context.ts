import type { Core } from "@/server/db/core";
import type { Sources } from "@/server/demand/pool-source";
import type { LlmClient } from "@/server/llm/client";
import type { Provider } from "@/server/providers/types";
import type { SshClient } from "@/server/ssh/client";

/** All that a job needs: the core services and the clients for the outside world. */
export interface Context extends Core, Sources {
  fetch: typeof fetch;
  provider: Provider;
  /** Null while the agent is off. */
  llm: LlmClient | null;
  ssh: SshClient;
  /** Aborts when the process begins to shut down. */
  shutdown: AbortSignal;
}
