import { after, msSince, SECOND_MS } from "@/server/core/clock";
import { COMMON_DIALECT, changeAskedFor, dialectParameters } from "./dialect";
import { readReply } from "./reply";
import { createTransport, type TransportOptions } from "./transport";
import { type ChatReply, type ChatRequest, LlmError, type LlmErrorCode } from "./types";
import { wireMessages, wireTools } from "./wire";

/** How many attempts a request gets in all, by the way in which the latest one failed. */
const ATTEMPTS: Partial<Record<LlmErrorCode, number>> = {
  rate_limited: 5,
  unavailable: 3,
  no_answer: 3,
  unparsed_calls: 2,
};

const FIRST_BACKOFF_MS = SECOND_MS / 2;

const USE_REAL_CALLS = "Call tools through the tool interface, never in text.";

export interface LlmClient {
  readonly model: string;
  /** Retries what is worth retrying, then throws `LlmError`. Callers go through `askModel`. */
  complete(request: ChatRequest): Promise<ChatReply>;
}

export interface LlmOptions extends TransportOptions {
  model: string;
  random: () => number;
}

/** A client for any OpenAI-compatible chat server. */
export function createLlmClient(options: LlmOptions): LlmClient {
  const { model, clock, random } = options;
  const send = createTransport(options);
  let dialect = COMMON_DIALECT;
  let callsNamed = 0;

  /** Makes an id of nine letters and digits, the only form that Mistral's chat template accepts. */
  function newCallId(): string {
    return ((Math.floor(random() * 36 ** 9) + callsNamed++) % 36 ** 9).toString(36).padStart(9, "0");
  }

  async function attempt(request: ChatRequest, deadline: Date): Promise<ChatReply> {
    const used = dialect;
    const body = {
      model,
      messages: wireMessages(request, model),
      ...(request.tools?.length ? { tools: wireTools(request.tools) } : {}),
      ...dialectParameters(used, request),
    };
    try {
      const reply = await send(body, msSince(clock.now(), deadline), request.signal);
      return readReply(reply, request, { model, newCallId });
    } catch (error) {
      const change = changeAskedFor(used, error);
      if (!change) throw error;
      dialect = { ...dialect, ...change };
      return attempt(request, deadline);
    }
  }

  async function complete(first: ChatRequest): Promise<ChatReply> {
    const deadline = after(clock.now(), first.timeoutMs);
    let request = first;
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt(request, deadline);
      } catch (error) {
        if (!(error instanceof LlmError) || attempts >= (ATTEMPTS[error.code] ?? 1)) throw error;
        const waitMs = error.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** (attempts - 1) * (1 - random() / 4);
        if (after(clock.now(), waitMs) >= deadline) throw error;
        if (error.code === "unparsed_calls") {
          request = { ...first, messages: [...first.messages, { role: "user", content: USE_REAL_CALLS }] };
        }
        await clock.sleep(waitMs, first.signal);
      }
    }
  }

  return { model, complete };
}
