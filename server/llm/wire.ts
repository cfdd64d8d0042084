import type { ChatCompletionMessageParam, ChatCompletionTool } from "openai/resources/chat/completions";
import type { Message, Prompt, ToolDefinition, ToolMessage } from "./types";

const INTERRUPTED = "Interrupted before its result was recorded. The ledger shows whether it took effect.";

/** Mistral's models refuse a user message straight after a tool result, so this reply is put between them. */
const NO_REPLY: Message = { role: "assistant", content: "(Interrupted.)", calls: [] };

/** A prompt's messages as every server accepts them: one system message, first, and each call with its result. */
export function wireMessages({ system, messages }: Prompt, model: string): ChatCompletionMessageParam[] {
  const joined: Message[] = [];
  for (const message of pairCalls(messages)) {
    const previous = joined.at(-1);
    if (message.role === "user" && previous?.role === "user") {
      // Some chat templates insist that roles alternate.
      joined[joined.length - 1] = { role: "user", content: `${previous.content}\n\n${message.content}` };
    } else if (message.role === "assistant" && message.reasoning?.model !== model) {
      joined.push(withoutReasoning(message));
    } else {
      joined.push(message);
    }
  }
  return [{ role: "system", content: system }, ...joined.map(toWire)];
}

/**
 * Gives each tool call exactly one result, and drops results that have no call. A placeholder reply is added
 * where a user message would follow a result directly.
 */
export function pairCalls(messages: readonly Message[]): Message[] {
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "tool") return [];
    if (message.role === "user") return [message];
    const results = resultsFrom(messages, index + 1);
    const unanswered = message.calls.length > 0 && messages[index + 1 + results.length]?.role === "user";
    return [
      message,
      ...message.calls.map(
        ({ id }): ToolMessage =>
          results.find((result) => result.callId === id) ?? {
            role: "tool",
            callId: id,
            content: INTERRUPTED,
          },
      ),
      ...(unanswered ? [NO_REPLY] : []),
    ];
  });
}

function resultsFrom(messages: readonly Message[], start: number): ToolMessage[] {
  const results: ToolMessage[] = [];
  for (let next = messages[start]; next?.role === "tool"; next = messages[start + results.length]) {
    results.push(next);
  }
  return results;
}

export function withoutReasoning(message: Message): Message {
  return message.role === "assistant" ? { ...message, reasoning: undefined } : message;
}

export function callIds(messages: readonly Message[]): string[] {
  return messages.flatMap((message) =>
    message.role === "assistant" ? message.calls.map(({ id }) => id) : [],
  );
}

export function toWire(message: Message): ChatCompletionMessageParam {
  if (message.role === "user") return { role: "user", content: message.content };
  if (message.role === "tool")
    return { role: "tool", tool_call_id: message.callId, content: message.content };
  const calls = message.calls.map(({ id, name, arguments: text }, index) => ({
    id,
    type: "function" as const,
    function: { name, arguments: text },
    ...JSON.parse(message.reasoning?.ofCalls[index] ?? "{}"),
  }));
  return {
    role: "assistant",
    content: message.content || null,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...JSON.parse(message.reasoning?.ofMessage ?? "{}"),
  };
}

export function wireTools(tools: readonly ToolDefinition[]): ChatCompletionTool[] {
  return tools.map((tool) => ({ type: "function", function: tool }));
}
