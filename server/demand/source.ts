import { curio } from "./curio/source";
import { http } from "./http";
import { prometheus } from "./prometheus";
import { queue } from "./queues/source";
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
export type SourceAddresses = { [Name in SourceVariable]?: string };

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
