import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

/**
 * Returns a function that gives the server's port. Its first call starts the server on a free loopback port.
 */
export function onLoopback(server: Server): () => Promise<number> {
  let listening: Promise<unknown> | undefined;
  return async () => {
    listening ??= once(server.listen(0, "127.0.0.1"), "listening").catch((error) => {
      listening = undefined;
      throw error;
    });
    await listening;
    return (server.address() as AddressInfo).port;
  };
}
