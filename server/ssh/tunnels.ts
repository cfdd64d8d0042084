import { isIPv6 } from "node:net";
import type { Tunnel } from "@/server/core/config";

const MAX_TUNNELS = 100;

const ENTRY = /^(?:(?:127\.0\.0\.1|localhost):)?(\d+):(?:\[(.+)\]|(.+)):(\d+)$/i;

/**
 * Reads a list of `PORT:HOST:PORT`, as `ssh -R` takes them. An error names the entry by its place and never
 * quotes it, since a pasted address may hold a password.
 */
export function parseTunnels(text: string, reservedPorts: readonly number[]): Tunnel[] {
  const entries = text
    .replace(/\s+/g, " ")
    .replace(/ ?: ?/g, ":")
    .split(/[ ,;]+/)
    .filter((entry) => entry !== "" && entry !== "-R");
  const byPort = new Map<number, Tunnel>();
  for (const [index, entry] of entries.entries()) {
    const fault = (what: string): Error => new Error(`entry ${index + 1} ${what}`);
    const tunnel = parseEntry(entry, fault);
    const { rentalPort } = tunnel;
    if (reservedPorts.includes(rentalPort)) {
      throw fault(`uses port ${rentalPort}, which Fleetwarden needs on a rental; choose another`);
    }
    if (targetOf(byPort.get(rentalPort) ?? tunnel) !== targetOf(tunnel)) {
      throw fault(`leads port ${rentalPort} to a second address; give each address its own port`);
    }
    byPort.set(rentalPort, tunnel);
    if (byPort.size > MAX_TUNNELS) throw fault(`is past the limit of ${MAX_TUNNELS} tunnels`);
  }
  return [...byPort.values()];
}

function parseEntry(entry: string, fault: (what: string) => Error): Tunnel {
  const [, rentalPort, bracketed, plain, port] = ENTRY.exec(entry) ?? [];
  const host = (bracketed ?? plain)?.toLowerCase();
  if (!host) throw fault("must be PORT:HOST:PORT, such as 6379:10.0.0.5:6379 or 6379:[fd00::5]:6379");
  if (!isIPv6(host) && !/^\w[\w.-]{0,252}$/.test(host)) {
    throw fault("must have only a host name or an IP address between its two ports");
  }
  const tunnel = { rentalPort: Number(rentalPort), host, port: Number(port) };
  if ([tunnel.rentalPort, tunnel.port].some((each) => each < 1 || each > 65_535)) {
    throw fault("has a port that is not between 1 and 65535");
  }
  return tunnel;
}

/** Where a tunnel leads, as `HOST:PORT`. */
export function targetOf({ host, port }: Pick<Tunnel, "host" | "port">): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
