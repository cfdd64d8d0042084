import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";

export interface Served {
  origin: string;
  close(): void;
}

/** Serves a simulated service on a free loopback port. */
export async function serveOnLoopback(route: (request: Request) => Promise<Response>): Promise<Served> {
  const server = createServer(getRequestListener(route, { overrideGlobalObjects: false }));
  // Node's default would close idle connections just as a paced call is about to reuse one.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
