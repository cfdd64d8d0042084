import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { describeError } from "@/server/core/errors";

/** How long a request may go on once the process is stopping. */
const CLOSE_GRACE_MS = 3_000;

export interface ListenAddress {
  host: string;
  port: number;
  /** The names of the variables that set the host and the port, for error messages. */
  hostVariable: string;
  portVariable: string;
}

/** Returns the port that was bound, or throws an error that names the variable to change. */
export async function listen(server: Server, address: ListenAddress): Promise<number> {
  try {
    await once(server.listen(address.port, address.host), "listening");
  } catch (error) {
    throw new Error(explain(error, address));
  }
  return (server.address() as AddressInfo).port;
}

function explain(error: unknown, { host, port, hostVariable, portVariable }: ListenAddress): string {
  switch ((error as NodeJS.ErrnoException).code) {
    case "EADDRINUSE":
      return `Port ${port} on ${host} is already in use. Stop what is using it, or set ${portVariable} to another.`;
    case "EACCES":
      return `This user may not listen on port ${port}. Set ${portVariable} to 1024 or above.`;
    default:
      return `Cannot listen on ${host} (${describeError(error)}). Set ${hostVariable} to an address of this machine.`;
  }
}

export async function closeServer(server: Server): Promise<void> {
  if (!server.listening) return;
  // `close` ends only the connections that are idle at that moment.
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(sweep);
  clearTimeout(cutOff);
}

/** How a program on this machine reaches a listener. */
export function localOrigin(host: string, port: number): string {
  if (host === "0.0.0.0" || host === "::") return `http://127.0.0.1:${port}`;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
