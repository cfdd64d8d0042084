import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A TCP server on the loopback, which ends with the test. */
export async function tcpServer(onConnection: (socket: Socket) => void, port = 0) {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket);
    onConnection(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(stop);
  return { host: "127.0.0.1", port: (server.address() as AddressInfo).port, sockets, stop };
}

export const echoServer = (port = 0) => tcpServer((socket) => socket.pipe(socket), port);

/** Sends `data`, closes its sending side, and gives all that comes back. Nothing comes from a closed port. */
export async function exchange(port: number, data: string | Buffer): Promise<Buffer> {
  const socket = connect({ host: "127.0.0.1", port, allowHalfOpen: true }).end(data);
  socket.setTimeout(5_000, () => socket.destroy());
  return Buffer.concat(await socket.toArray().catch(() => []));
}

/** A TCP proxy to a server, which a test can cut or silence. */
export async function wireTo(address: { host: string; port: number }) {
  const pairs: [Socket, Socket][] = [];
  const wire = await tcpServer((ours) => {
    const theirs = connect(address).on("error", () => {});
    pairs.push([ours, theirs]);
    ours.pipe(theirs).pipe(ours);
  });
  const cut = () => {
    for (const socket of pairs.flat()) socket.destroy();
  };
  onTestFinished(cut);
  return {
    address: { host: wire.host, port: wire.port },
    connections: () => pairs.length,
    cut,
    /** The connections that are open carry nothing more, and neither end is told. */
    silence() {
      for (const socket of pairs.flat()) socket.unpipe().pause();
    },
  };
}
