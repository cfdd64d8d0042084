import { describeError } from "@/server/core/errors";
import type { LlmClient } from "@/server/llm/client";
import { type AssistantMessage, type ChatRequest, LlmError, type Message } from "@/server/llm/types";
import type { VirtualClock } from "@/sim/virtual/clock";

/** No request is sent for an incident that has used this many tokens, its diagnoses included. */
export const MAX_INCIDENT_TOKENS = 80_000;

interface Exchange {
  /** Left out while a conversation goes on. */
  system?: string;
  /** What the request added to the conversation. */
  sent: Message[];
  reply?: AssistantMessage;
  error?: string;
}

export interface Meter {
  tokens: number;
  ms: number;
  exchanges: Exchange[];
}

export function newMeter(): Meter {
  return { tokens: 0, ms: 0, exchanges: [] };
}

/**
 * Joins a real model to the virtual clock, and records what passes. The world stands still while the model
 * thinks, and then moves on by as long as that took, so a run's time limit means what it does in life.
 */
export function metered(model: LlmClient, clock: VirtualClock, meter: Meter): LlmClient {
  return {
    model: model.model,
    async complete(request) {
      if (meter.tokens >= MAX_INCIDENT_TOKENS) {
        throw new LlmError("daily_limit", `The incident used up its ${MAX_INCIDENT_TOKENS} tokens.`);
      }
      const exchange = exchangeOf(request);
      meter.exchanges.push(exchange);
      const onUsage: ChatRequest["onUsage"] = (usage) => {
        meter.tokens += usage.promptTokens + usage.completionTokens;
        request.onUsage?.(usage);
      };
      const startMs = performance.now();
      try {
        const reply = await clock.during(() => model.complete({ ...request, onUsage }));
        exchange.reply = reply.message;
        return reply;
      } catch (error) {
        exchange.error = describeError(error);
        throw error;
      } finally {
        const tookMs = performance.now() - startMs;
        meter.ms += tookMs;
        await clock.sleep(tookMs);
      }
    },
  };
}

function exchangeOf({ system, messages }: ChatRequest): Exchange {
  const seen = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return { ...(seen === 0 && { system }), sent: messages.slice(seen) };
}
