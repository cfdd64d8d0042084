import { once } from "node:events";
import { type AddressInfo, connect, createServer, type NetConnectOpts, type Socket } from "node:net";

export interface Forward {
  port: number;
  close(): void;
}

/** Passes each connection to a loopback port on to `target`. Port 0 picks a free one. */
export async function forwardPort(port: number, target: () => NetConnectOpts): Promise<Forward> {
  const sockets = new Set<Socket>();

  function relay(from: Socket, to: Socket): void {
    sockets.add(from);
    from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
    from.setNoDelay().pipe(to);
  }

  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ ...target(), allowHalfOpen: true });
    relay(near, far);
    relay(far, near);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
