import { once } from "node:events";
import { type AddressInfo, connect, createServer, type NetConnectOpts, type Socket } from "node:net";

export interface Forward {
  port: number;
  close(): void;
}

/** Passes each connection to a loopback port, or to a socket's path, on to `target`. Port 0 picks a free one. */
export async function forwardPort(from: number | string, target: () => NetConnectOpts): Promise<Forward> {
  const sockets = new Set<Socket>();

  function relay(source: Socket, sink: Socket): void {
    sockets.add(source);
    source.on("error", () => sink.destroy()).on("close", () => sockets.delete(source));
    source.setNoDelay().pipe(sink);
  }

  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ ...target(), allowHalfOpen: true });
    relay(near, far);
    relay(far, near);
  });
  await once(
    server.listen(typeof from === "string" ? { path: from } : { host: "127.0.0.1", port: from }),
    "listening",
  );
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
