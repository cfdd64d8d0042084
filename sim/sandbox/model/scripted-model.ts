import { z } from "zod";
import { parseJson } from "@/server/core/body";
import { agentTurn } from "./agent-script";
import { diagnosticTurn, doctorTurn, summaryTurn } from "./other-scripts";
import type { Chat, Turn } from "./turn";

export const SCRIPTED_MODEL = "scripted-sandbox-model";

const chatRequest = z.object({
  messages: z
    .array(
      z.object({
        role: z.string(),
        content: z
          .string()
          .nullish()
          .transform((text) => text ?? ""),
      }),
    )
    .min(1),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

/**
 * The sandbox's stand-in for a model, behind OpenAI's chat protocol. It is a set of rules with no memory: each
 * reply follows from the request alone.
 */
export async function scriptedModel(request: Request): Promise<Response> {
  if (request.method !== "POST" || !new URL(request.url).pathname.endsWith("/chat/completions")) {
    return refusal(404, "The scripted model serves only POST /chat/completions.");
  }
  const body = await request.text();
  const parsed = chatRequest.safeParse(parseJson(body));
  if (!parsed.success) return refusal(400, z.prettifyError(parsed.error));
  // Some real servers refuse this.
  if (body.includes('"properties":{}')) return refusal(400, "A tool has no properties.");

  const { messages, tools } = parsed.data;
  const { text, calls = [] } = nextTurn({ messages, tools: tools.map((tool) => tool.function.name) });
  const message = {
    role: "assistant",
    content: text,
    tool_calls: calls.map(([name, input], index) => ({
      id: `call_${body.length}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    })),
  };
  const tokens = {
    prompt: Math.ceil(body.length / 4),
    completion: Math.ceil(JSON.stringify(message).length / 4),
  };
  return Response.json({
    object: "chat.completion",
    model: SCRIPTED_MODEL,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: tokens.prompt, completion_tokens: tokens.completion },
  });
}

function nextTurn(chat: Chat): Turn {
  const system = chat.messages[0]?.content ?? "";
  if (chat.tools.includes("ping")) return doctorTurn(chat);
  if (chat.tools.includes("launch_instance")) return agentTurn(chat);
  if (system.includes("diagnostic sub-agent")) return diagnosticTurn(chat);
  if (system.includes("running summary")) return summaryTurn(chat);
  return { text: "I am the sandbox's scripted model, and have no script for this request." };
}

function refusal(status: number, message: string): Response {
  return Response.json({ error: { message, type: "invalid_request_error" } }, { status });
}
