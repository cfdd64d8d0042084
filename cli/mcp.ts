import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { ProtocolErrorCode } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { describeError } from "@/server/core/errors";
import { serverAccess } from "./connect";
import type { ModeOptions } from "./options";
import { sendToServer } from "./remote";
import { secrets } from "./secrets";

const PATH = "/api/mcp";

/** Passes MCP messages between standard input and output and a running server, until the client closes its end. */
export async function relayMcp(options: ModeOptions): Promise<void> {
  const client = new StdioServerTransport();
  const server = new StreamableHTTPClientTransport(new URL(PATH, "http://fleetwarden"), {
    // The server is looked up for each message, so an assistant that stays open outlives its restarts.
    async fetch(_url, init) {
      const { url, token } = await serverAccess(options);
      const request = new Request(new URL(PATH, url), init);
      request.headers.set("authorization", `Bearer ${token}`);
      const reply = await sendToServer(request);
      // A reply that is cut off fails here, and the client gets an error in place of silence.
      return new Response(await reply.arrayBuffer(), reply);
    },
  });
  // Sending fails only once the client has gone, and then nobody waits for the answer.
  const answer = (message: JSONRPCMessage): Promise<void> => client.send(message).catch(() => {});
  server.onmessage = answer;
  client.onmessage = (message) =>
    server.send(message).catch((error: unknown) => {
      const text = secrets.clean(describeError(error));
      console.error(text);
      if (!isJSONRPCRequest(message)) return;
      const failure = { code: ProtocolErrorCode.InternalError, message: text };
      return answer({ jsonrpc: "2.0", id: message.id, error: failure });
    });
  client.onerror = (error) => console.error(`Cannot read the client's message: ${describeError(error)}`);
  const closed = new Promise<void>((resolve) => {
    client.onclose = resolve;
  });
  await Promise.all([server.start(), client.start()]);
  await closed;
  await server.close();
}
