import { z } from "zod";
import { firstRows, listOf } from "@/server/core/bounded";
import { plainText, truncate } from "@/server/core/text";
import { classifyFailure } from "./failures";
import { countTokens, promptTokens } from "./tokens";
import {
  type ChatReply,
  type ChatRequest,
  LlmError,
  type Reasoning,
  type ToolCall,
  type Usage,
} from "./types";
import { callIds, withoutReasoning } from "./wire";

const MAX_CALLS_PER_REPLY = 32;
const MAX_CONTENT_PARTS = 10_000;
const MAX_ARGUMENT_CHARACTERS = 8_000;

/** A smaller shortfall in the server's token count may only reflect how its template formats the tools. */
const MIN_SUSPICIOUS_TOKENS = 700;

/** Servers name the reasoning field differently, so it is sent back under the name that it came with. */
const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_details"] as const;

/** Markup that shows that the model wrote a tool call which its server failed to parse. */
const CALL_MARKUP = /<tool_call>|<function[= ]|<invoke |\[TOOL_CALLS\]|<\|python_tag\|>|<｜tool▁call/;

const count = z.number().int().min(0).max(100_000_000).catch(0);

const wireCall = z.object({
  id: z.string().catch(""),
  extra_content: z.unknown().optional(),
  function: z.object({ name: z.string().catch(""), arguments: z.unknown().optional() }).catch({ name: "" }),
});

const wireChoice = z.object({
  finish_reason: z.string().nullish(),
  error: z.unknown().optional(),
  message: z
    .looseObject({
      content: z
        .union([z.string(), listOf(z.object({ text: z.string().catch("") }), MAX_CONTENT_PARTS)])
        .nullish(),
      tool_calls: firstRows(wireCall, MAX_CALLS_PER_REPLY).nullish(),
      refusal: z.string().catch(""),
    })
    .nullish(),
});

const wireReply = z.object({
  error: z.unknown().optional(),
  choices: firstRows(wireChoice, 1).nullish(),
  usage: z
    .object({ prompt_tokens: count, completion_tokens: count, total_tokens: count })
    .catch({ prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }),
});

type WireReply = z.infer<typeof wireReply>;
type WireMessage = NonNullable<z.infer<typeof wireChoice>["message"]>;

export interface ReplyReader {
  model: string;
  newCallId: () => string;
}

/** Reads the body of a 200. Throws `LlmError` unless it holds an answer that is safe to act on. */
export function readReply(body: unknown, request: ChatRequest, reader: ReplyReader): ChatReply {
  const reply = wireReply.safeParse(body).data;
  if (!reply) {
    throw new LlmError("no_answer", "The reply was not a chat completion. Check OPENAI_BASE_URL.");
  }
  const choice = reply.choices?.[0];
  const error = reply.error || choice?.error;
  if (error || choice?.finish_reason === "error") throw classifyFailure(null, error, null);
  if (!choice?.message) throw new LlmError("no_answer", "The model's reply had no choices.");

  request.onUsage?.(usageOf(reply, request, choice.message));
  assertReadWhole(reply.usage.prompt_tokens, request);
  if (choice.message.refusal || choice.finish_reason === "content_filter") {
    const why = truncate(plainText(choice.message.refusal), 300) || "its provider's content filter";
    throw new LlmError("rejected", `The model's answer was withheld (${why}).`);
  }

  // `finish_reason` can say `tool_calls` for a call that was cut off, and `stop` for one that is whole.
  const cutOff = choice.finish_reason === "length" || reply.usage.completion_tokens >= request.maxReplyTokens;
  const { answer, thinking } = splitThinking(textOf(choice.message));
  const calls = readCalls(choice.message, request, reader, cutOff);
  const reasoning = reasoningOf(choice.message, reader.model);

  if (calls.length === 0) {
    if (writesCall(answer || `${thinking} ${reasoning?.ofMessage.replaceAll('\\"', '"')}`, request)) {
      throw new LlmError(
        "unparsed_calls",
        "The model wrote a tool call as text, so it was not run. Turn on the server's tool-call parser for this model.",
      );
    }
    if (!answer) {
      const hint = cutOff ? " It ran out of room while reasoning: raise max_reply_tokens." : "";
      throw new LlmError("no_answer", `The model's reply was empty.${hint}`);
    }
  }
  return { message: { role: "assistant", content: answer, calls, ...(reasoning && { reasoning }) }, cutOff };
}

/**
 * Servers report zero tokens when they did not count, and we then use our own estimate. Some count the model's
 * thinking only in the total, and bill it as output.
 */
function usageOf({ usage }: WireReply, request: ChatRequest, message: WireMessage): Usage {
  const estimate = (part: unknown): number => countTokens(JSON.stringify(part));
  const read = usage.prompt_tokens || promptTokens(request, estimate);
  const written = Math.max(usage.completion_tokens, usage.total_tokens - read);
  return { promptTokens: read, completionTokens: written || estimate(message) };
}

/**
 * Throws if the server counted under half of our lowest estimate, which means that it dropped part of the
 * prompt. The estimate leaves out reasoning, which templates may strip, and allows for tokenizers that handle
 * non-Latin text better than ours.
 */
function assertReadWhole(reported: number, request: ChatRequest): void {
  if (reported === 0) return;
  const lowest = promptTokens({ ...request, messages: request.messages.map(withoutReasoning) }, (part) => {
    const json = JSON.stringify(part);
    return Math.min(countTokens(json), Math.ceil(json.length / 4));
  });
  if (reported * 2 >= lowest || lowest - reported < MIN_SUSPICIOUS_TOKENS) return;
  throw new LlmError(
    "truncated",
    `The model's server read only ${reported} of about ${lowest} tokens, so its reply was not used. Enlarge its window (OLLAMA_CONTEXT_LENGTH, for Ollama) or lower context_tokens.`,
  );
}

function textOf({ content }: WireMessage): string {
  return plainText(Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""));
}

/** Separates thinking from the answer by `</think>`, since the reply often lacks the opening tag. */
function splitThinking(text: string): { answer: string; thinking: string } {
  const parts = text.split("</think>");
  const rest = (parts.pop() ?? "").trim();
  return rest.startsWith("<think>")
    ? { answer: "", thinking: text }
    : { answer: rest, thinking: parts.join("") };
}

function reasoningOf(message: WireMessage, model: string): Reasoning | undefined {
  const fields = REASONING_FIELDS.map((name) => [name, message[name] ?? undefined]);
  const ofMessage = JSON.stringify(Object.fromEntries(fields));
  // Gemini signs its reasoning on the call, and refuses a history that lacks the signature.
  const ofCalls = (message.tool_calls ?? []).map(({ extra_content }) => JSON.stringify({ extra_content }));
  return [ofMessage, ...ofCalls].some((json) => json !== "{}") ? { model, ofMessage, ofCalls } : undefined;
}

function writesCall(text: string, { tools = [] }: ChatRequest): boolean {
  if (tools.length === 0) return false;
  const named = tools.some(({ name }) => new RegExp(`"name"\\s{0,9}:\\s{0,9}"${name}"`).test(text));
  return CALL_MARKUP.test(text) || (named && /"(?:arguments|parameters)"/.test(text));
}

function readCalls(
  message: WireMessage,
  request: ChatRequest,
  reader: ReplyReader,
  cutOff: boolean,
): ToolCall[] {
  const used = new Set([...callIds(request.messages), ...(request.takenCallIds ?? [])]);
  return (message.tool_calls ?? []).map((call) => {
    let id = call.id;
    while (!/^[\w.:-]{1,64}$/.test(id) || used.has(id)) id = reader.newCallId();
    used.add(id);
    const text = readArguments(call.function.arguments);
    const defect = cutOff ? "cut_off" : text === null ? "broken_arguments" : undefined;
    const name = call.function.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    return { id, name, arguments: text ?? "{}", ...(defect && { defect }) };
  });
}

/** Returns null unless the arguments are a JSON object. A guessed repair could destroy the wrong machine. */
function readArguments(given: unknown): string | null {
  if (given === undefined || given === null || given === "") return "{}";
  try {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    if (text.length > MAX_ARGUMENT_CHARACTERS) return null;
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value)
      ? JSON.stringify(value)
      : null;
  } catch {
    return null;
  }
}
