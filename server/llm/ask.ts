import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { readSettings } from "@/server/settings/read";
import type { LlmClient } from "./client";
import { withReplyRoom } from "./reply-room";
import { type ChatReply, type ChatRequest, LlmError, type Message, type ToolCall, type Usage } from "./types";
import { type Purpose, recordUsage, tokensToday } from "./usage";

/** What a question to the model needs of the outside world. */
export interface ModelContext extends Core {
  llm: LlmClient | null;
  shutdown: AbortSignal;
}

export interface Question extends Omit<ChatRequest, "maxReplyTokens"> {
  /** Defaults to the `max_reply_tokens` setting. */
  maxReplyTokens?: number;
  /** The operator is waiting for the answer, so the daily limit does not apply. */
  forOperator?: boolean;
}

export function requireModel(ctx: Pick<ModelContext, "llm">): LlmClient {
  if (ctx.llm) return ctx.llm;
  throw new Problem(
    409,
    "agent_off",
    "The agent is off because no model is configured. Set OPENAI_MODEL to turn it on. The planner manages the fleet meanwhile.",
  );
}

/** Every model call goes through here. It redacts secrets, applies the daily limit and records the tokens. */
export async function askModel(ctx: ModelContext, purpose: Purpose, question: Question): Promise<ChatReply> {
  const llm = requireModel(ctx);
  const settings = await readSettings(ctx);
  const exempt = question.forOperator || purpose === "doctor";
  if (!exempt && (await tokensToday(ctx)) >= settings.max_tokens_per_day) {
    throw new LlmError(
      "daily_limit",
      "Today's tokens are used up. Raise max_tokens_per_day, or wait for midnight UTC.",
    );
  }

  const billed: Usage[] = [];
  try {
    const request: ChatRequest = {
      ...question,
      system: ctx.secrets.redact(question.system),
      messages: question.messages.map((message) => withoutSecrets(ctx, message)),
      maxReplyTokens: question.maxReplyTokens ?? settings.max_reply_tokens,
      signal: question.signal ?? ctx.shutdown,
      onUsage: (usage) => {
        billed.push(usage);
        question.onUsage?.(usage);
      },
    };
    const { message, cutOff } = await withReplyRoom(ctx, llm.model, settings, request, llm.complete);
    const calls = message.calls.map((call) => callWithoutSecrets(ctx, call));
    return { message: { ...withoutSecrets(ctx, message), calls }, cutOff };
  } catch (error) {
    // Some servers quote the API key in the error when they refuse it.
    if (error instanceof LlmError) error.message = ctx.secrets.redact(error.message);
    throw error;
  } finally {
    for (const usage of billed) await recordUsage(ctx, purpose, usage);
  }
}

function withoutSecrets<T extends Message>(ctx: ModelContext, message: T): T {
  return { ...message, content: ctx.secrets.redact(message.content) };
}

/** Each string is redacted separately, so that the arguments stay valid JSON. */
function callWithoutSecrets({ secrets }: ModelContext, call: ToolCall): ToolCall {
  const cleaned = JSON.stringify(JSON.parse(call.arguments), (key, value) => {
    if (secrets.redact(key) !== key) return undefined;
    return typeof value === "string" ? secrets.redact(value) : value;
  });
  return {
    ...call,
    name: secrets.redact(call.name) === call.name ? call.name : "unnamed",
    arguments: cleaned,
  };
}
