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
import { formatJson } from "./output";
import { sendToServer } from "./remote";
import { secrets } from "./secrets";

const PATH = "/api/mcp";

/**
 * Passes MCP messages between standard input and output and a running server. The process ends once the client has
 * closed its end and every request has been answered.
 */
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
  // The transport sends nothing once its input has ended, which in a pipe is before the answers come.
  const answer = (message: JSONRPCMessage): void => console.log(formatJson(message, 0));
  server.onmessage = answer;
  client.onmessage = (message) =>
    server.send(message).catch((error: unknown) => {
      const text = secrets.clean(describeError(error));
      console.error(text);
      if (!isJSONRPCRequest(message)) return;
      const failure = { code: ProtocolErrorCode.InternalError, message: text };
      answer({ jsonrpc: "2.0", id: message.id, error: failure });
    });
  client.onerror = (error) => console.error(`Cannot read the client's message: ${describeError(error)}`);
  await Promise.all([server.start(), client.start()]);
}
