import type { Context } from "@/server/context";
import type { Core } from "@/server/db/core";
import { databasePacer } from "@/server/db/pace";
import { createDemandSource, createOwnQueues, type SourceAddresses } from "@/server/demand/source";
import { createLlmClient } from "@/server/llm/client";
import { createVastClient } from "@/server/providers/vast/client";
import { createSshClient } from "@/server/ssh/client";
import { loadPrivateKey } from "@/server/ssh/load-key";
import type { Setup } from "./core";
import type { Environment } from "./environment/variables";

/** Keep Node's own `fetch`, before Next replaces the global with its caching version. */
const { fetch } = globalThis;

/** Where the outside services are. The sandbox and live mode differ in these and in nothing else. */
export interface Addresses {
  vast: { url: string; apiKey: string };
  demand: SourceAddresses;
  model: { baseUrl: string | null; apiKey: string | null; model: string } | null;
}

export function liveAddresses(env: Environment): Addresses {
  if (!env.VAST_API_KEY) throw new Error("VAST_API_KEY is needed in live mode.");
  return {
    vast: { url: env.VAST_URL, apiKey: env.VAST_API_KEY },
    demand: env,
    model: configuredModel(env),
  };
}

export function configuredModel(env: Environment): Addresses["model"] {
  if (!env.OPENAI_MODEL) return null;
  return {
    baseUrl: env.OPENAI_BASE_URL ?? null,
    apiKey: env.OPENAI_API_KEY ?? null,
    model: env.OPENAI_MODEL,
  };
}

/** Adds the clients to the core. None of them connects yet. */
export async function connectOutside(
  { env, closers, shutdown }: Setup,
  core: Core,
  addresses: Addresses,
): Promise<Context> {
  const { clock, random, secrets } = core;
  const demand = createDemandSource(addresses.demand, { fetch });
  const ownQueues = createOwnQueues(addresses.demand, { fetch });
  for (const source of [demand, ...ownQueues.values()]) closers.add(() => source?.close());
  return {
    ...core,
    fetch,
    shutdown,
    demand,
    ownQueues,
    provider: createVastClient({
      ...addresses.vast,
      fetch,
      clock,
      secrets,
      shutdown,
      pacer: databasePacer(core),
    }),
    llm: addresses.model && createLlmClient({ ...addresses.model, fetch, clock, random }),
    ssh: createSshClient({ privateKey: await loadPrivateKey(core, env.FLEETWARDEN_SSH_KEY ?? null) }),
  };
}
