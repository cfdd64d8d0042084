import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Gives the port of a server of ours that only tunnels call. It takes a free one on the loopback when first asked. */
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
