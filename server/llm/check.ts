import { MINUTE_MS } from "@/server/core/clock";
import { askModel, type ModelContext } from "./ask";
import { LlmError, type Message, type ToolDefinition } from "./types";

const PING: ToolDefinition = {
  name: "ping",
  description: "Shows that tool calls work. It does nothing else.",
  parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

/**
 * Proves a whole round trip: the server accepts the definitions in `tools`, the model calls a test tool, and the
 * server accepts its result. No tool is run. Throws `LlmError`.
 */
export async function checkToolCalling(
  ctx: ModelContext,
  tools: readonly ToolDefinition[] = [],
): Promise<void> {
  const question = { system: "This is a connection test.", tools: [PING, ...tools], timeoutMs: MINUTE_MS };
  const opening: Message = { role: "user", content: 'Call ping with the word "fleet", then say "done".' };
  const { message } = await askModel(ctx, "doctor", { ...question, messages: [opening] });

  if (!message.calls.some((call) => call.name === PING.name && !call.defect)) {
    throw new LlmError(
      "unparsed_calls",
      "The model answered, but did not call the test tool. Choose a model that supports tools, and turn on its server's tool-call parser.",
    );
  }
  const results = message.calls.map((call): Message => ({ role: "tool", callId: call.id, content: "pong" }));
  await askModel(ctx, "doctor", { ...question, messages: [opening, message, ...results] });
}
