import { curioSource } from "./curio/source";
import { httpSource } from "./http";
import { prometheusSource } from "./prometheus";
import type { DemandSource, SourceTools } from "./types";

/** By the name of the address that selects each. */
const SOURCES = {
  curioUrl: curioSource,
  demandUrl: httpSource,
  prometheusUrl: prometheusSource,
} satisfies Record<string, (url: string, tools: SourceTools) => DemandSource>;

export type SourceAddresses = { [Name in keyof typeof SOURCES]?: string | null };

/** The source whose address is set, or null. It connects at its first reading. */
export function createDemandSource(addresses: SourceAddresses, tools: SourceTools): DemandSource | null {
  for (const [name, create] of Object.entries(SOURCES)) {
    const url = addresses[name as keyof SourceAddresses];
    if (url) return create(url, tools);
  }
  return null;
}
