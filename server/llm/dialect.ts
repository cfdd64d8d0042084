import { type ChatRequest, LlmError } from "./types";

/** The parameters on which servers disagree. We start with the common form, and switch if it is refused. */
export interface Dialect {
  /** OpenAI's reasoning models want `max_completion_tokens`, which Ollama would silently ignore. */
  capParameter: "max_tokens" | "max_completion_tokens";
  /** Some OpenAI models accept tools only when reasoning is turned off. Others refuse that parameter. */
  reasonsWithTools: boolean;
}

export const COMMON_DIALECT: Dialect = { capParameter: "max_tokens", reasonsWithTools: true };

export function dialectParameters(dialect: Dialect, request: ChatRequest): object {
  return {
    [dialect.capParameter]: request.maxReplyTokens,
    ...(request.tools?.length && !dialect.reasonsWithTools ? { reasoning_effort: "none" } : {}),
  };
}

/** Returns the change of parameters that a server's refusal asks for, or null if it asks for none. */
export function changeAskedFor(used: Dialect, error: unknown): Partial<Dialect> | null {
  const words = error instanceof LlmError && error.code === "rejected" ? error.message : "";
  if (used.reasonsWithTools && /tools with reasoning_effort are not supported/i.test(words)) {
    return { reasonsWithTools: false };
  }
  const refusesCap =
    /max_completion_tokens/.test(words) ||
    (/max_tokens/.test(words) && /unsupported|not supported/i.test(words));
  return used.capParameter === "max_tokens" && refusesCap ? { capParameter: "max_completion_tokens" } : null;
}
