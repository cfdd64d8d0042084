import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import type { Tunnel } from "@/server/core/config";
import { describeError } from "@/server/core/errors";
import { tunnelTo } from "./storage";

type Dial = (tunnel: Tunnel, signal: AbortSignal) => Promise<Socket>;

/**
 * An HTTP proxy that leads to the tunnels' targets and nowhere else. Curio calls its storage by the cluster's own
 * addresses, which no port on a rental's loopback can stand in for, but it obeys `HTTP_PROXY`.
 */
export function createStorageProxy(tunnels: readonly Tunnel[], dial: Dial): Server {
  async function relay(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const url = URL.parse(asked.url ?? "");
    const tunnel = url?.protocol === "http:" && tunnelTo(url, tunnels);
    if (!url || !tunnel)
      return void reply.writeHead(403).end("This address is not in FLEETWARDEN_TUNNELS.\n");

    const left = new AbortController();
    reply.on("close", () => left.abort());
    const socket = await dial(tunnel, left.signal);
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { ...asked.headers, host: url.host, connection: "close" };
      const options = { method: asked.method, headers, signal: left.signal, createConnection: () => socket };
      asked.pipe(request(url, options, resolve).on("error", reject));
    });
    const { connection: _, ...headers } = answer.headers;
    pipeline(answer, reply.writeHead(answer.statusCode ?? 502, headers), () => socket.destroy());
  }

  // A vanilla proof can take minutes to make, and a sector hours to send.
  return createServer({ requestTimeout: 0 }, (asked, reply) => {
    relay(asked, reply).catch((error) => {
      reply.writeHead(502, "Bad Gateway").end(`Fleetwarden cannot reach it: ${describeError(error)}\n`);
    });
  });
}
