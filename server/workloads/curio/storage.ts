import { z } from "zod";
import type { Tunnel } from "@/server/core/config";
import { isLoopback } from "@/server/core/loopback";

/** Curio removes a storage URL this long after its first failed ping, and with a path's last URL its sectors' locations. */
export const REMOVED_AFTER_MINUTES = 126;

/** The port on a Curio rental's loopback at which the tunnel offers an HTTP proxy for the storage URLs. */
export const STORAGE_PROXY_PORT = 11_236;

/** A storage URL whose latest ping, by whichever node made it, failed. */
const failingUrlSchema = z.object({
  url: z.string(),
  /** When the first of the failed pings was made. */
  sinceMs: z.number(),
  reason: z.string(),
  /** It answers Fleetwarden, so the fault is likely to lie with the node that pinged it. */
  answers: z.boolean(),
});

export type FailingUrl = z.infer<typeof failingUrlSchema>;

/** What a reading of Curio says of its sector storage. */
export const curioStorageSchema = z.object({
  urls: z.array(z.string()),
  failing: z.array(failingUrlSchema),
});

export type CurioStorage = z.infer<typeof curioStorageSchema>;

/** The URL that rentals may be about to make Curio remove, or of several the first to go. */
export function threatenedUrl(storage: CurioStorage | undefined): FailingUrl | undefined {
  return storage?.failing.filter(({ answers }) => answers).sort((a, b) => a.sinceMs - b.sinceMs)[0];
}

/**
 * The tunnel by which a rental reaches a URL. Only the operator's own list counts: every rental can write to
 * Curio's tables, so a URL found there must open nothing.
 */
export function tunnelTo(url: URL, tunnels: readonly Tunnel[]): Tunnel | undefined {
  const { host, port } = endpointOf(url);
  // Go sends no request for the loopback to a proxy.
  if (isLoopback(host)) return tunnels.find(({ rentalPort }) => rentalPort === port);
  return tunnels.find((tunnel) => tunnel.host === host && tunnel.port === port);
}

/** The entries that `FLEETWARDEN_TUNNELS` lacks for rentals to reach every storage URL. */
export function missingTunnels(urls: readonly string[], tunnels: readonly Tunnel[]): string[] {
  const parsed = urls.flatMap((url) => URL.parse(url) ?? []);
  const unreached = new Map(parsed.filter((url) => !tunnelTo(url, tunnels)).map((url) => [url.host, url]));
  let freePort = Math.max(12_300, ...tunnels.map(({ rentalPort }) => rentalPort));
  return [...unreached.values()].map((url) => {
    const { host, port } = endpointOf(url);
    return `${isLoopback(host) ? port : ++freePort}:${url.hostname}:${port}`;
  });
}

function endpointOf(url: URL): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || 80) };
}
