import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A loopback HTTP server that records its requests. Replace `answer` at any time. */
export async function listenAndRecord(
  answer: (response: ServerResponse, request: Received) => unknown = (response) => response.end("ok"),
) {
  const receiver = {
    url: "",
    requests: [] as Received[],
    answer,
    close: () => server.close().closeAllConnections(),
  };
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const received = { method, headers, url: new URL(request.url, receiver.url), body: await text(request) };
    receiver.requests.push(received);
    receiver.answer(response, received);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return receiver;
}
