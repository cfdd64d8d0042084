import type { QueueSources } from "@/server/core/config";
import { curio } from "./curio/source";
import { http } from "./http";
import { prometheus } from "./prometheus";
import { queue, queueSource } from "./queues/source";
import type { DemandSource, SourceTools } from "./types";

/** By the environment variable that selects each. The start-up check and the manual follow this list. */
export const SOURCES = {
  CURIO_DATABASE_URL: curio,
  DEMAND_URL: http,
  PROMETHEUS_URL: prometheus,
  // Last, so that it yields to any other: workers commonly have a variable of this name for their own use.
  QUEUE_URL: queue,
};

export type SourceVariable = keyof typeof SOURCES;
export type SourceAddresses = { [Name in SourceVariable | QueueVariable]?: string };
type QueueVariable = `QUEUE_URL_${string}`;

export const SET_A_SOURCE = `Set one of ${Object.keys(SOURCES).join(", ")}, and restart.`;

/** The variables that are set, leaving out `QUEUE_URL` beside any other. */
export function sourcesInUse(isSet: (name: SourceVariable) => unknown): SourceVariable[] {
  const given = (Object.keys(SOURCES) as SourceVariable[]).filter(isSet);
  return given.length > 1 ? given.filter((name) => name !== "QUEUE_URL") : given;
}

/** The source whose address is set, or null. */
export function createDemandSource(addresses: SourceAddresses, tools: SourceTools): DemandSource | null {
  for (const [name, source] of Object.entries(SOURCES)) {
    const address = addresses[name as SourceVariable];
    if (address) return source.open(address, tools);
  }
  return null;
}

/** Whether the variable could hold a pool's own queue address. */
export function isQueueVariable(name: string): name is QueueVariable {
  return /^QUEUE_URL_[A-Z0-9_]+$/.test(name);
}

/** The pools that have an address of their own. A pool need not exist yet. */
function ownAddresses(addresses: SourceAddresses): { pool: string; variable: string; address: string }[] {
  return Object.keys(addresses)
    .filter(isQueueVariable)
    .sort()
    .flatMap((variable) => {
      const pool = variable.slice("QUEUE_URL_".length).toLowerCase().replaceAll("_", "-");
      const address = addresses[variable];
      return address ? { pool, variable, address } : [];
    });
}

export function createOwnQueues(addresses: SourceAddresses, tools: SourceTools): Map<string, DemandSource> {
  return new Map(
    ownAddresses(addresses).map(({ pool, variable, address }) => [
      pool,
      queueSource(address, tools, variable),
    ]),
  );
}

export function queueSourcesOf(addresses: SourceAddresses): QueueSources {
  const [shared = null] = sourcesInUse((name) => addresses[name]);
  const own = ownAddresses(addresses);
  const all = shared === "QUEUE_URL" ? [{ variable: shared, address: addresses[shared] }, ...own] : own;
  const nameOf = (address: string): string => all.find((each) => each.address === address)?.variable ?? "";
  return { shared, own: Object.fromEntries(own.map(({ pool, address }) => [pool, nameOf(address)])) };
}
