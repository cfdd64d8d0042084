import { isIPv4 } from "node:net";

/** Whether a host name means this computer. An IPv6 address may have the brackets that it has in a URL. */
export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}
