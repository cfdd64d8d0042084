import { addAbortListener } from "node:events";
import OpenAI, { APIError } from "openai";
import type { ChatCompletionCreateParamsNonStreaming } from "openai/resources/chat/completions";
import { parseJson, readReply } from "@/server/core/body";
import type { Clock } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { classifyFailure, readRetryAfterMs } from "./failures";
import { LlmError } from "./types";

const MAX_REPLY_BYTES = 1_000_000;

export interface TransportOptions {
  /** Null for OpenAI's own service. */
  baseUrl: string | null;
  /** Null for a local server that needs none. */
  apiKey: string | null;
  fetch: typeof fetch;
  clock: Clock;
}

/** Makes one attempt, and gives the body of a 200. */
export type Transport = (
  body: ChatCompletionCreateParamsNonStreaming,
  timeoutMs: number,
  signal?: AbortSignal,
) => Promise<unknown>;

/** The stock client drops an error body that lacks the `error` wrapper, as old vLLM's does. */
class WholeErrorClient extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body ?? { message: text ?? "" }, undefined, headers);
  }
}

export function createTransport(options: TransportOptions): Transport {
  const openai = new WholeErrorClient({
    baseURL: options.baseUrl,
    apiKey: options.apiKey ?? "none",
    defaultHeaders: options.apiKey ? {} : { Authorization: null },
    // The client's own retries ignore a long Retry-After, and would multiply with ours.
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init) => fetchWhole(options.fetch, url, init),
  });

  return async (body, timeoutMs, signal) => {
    signal?.throwIfAborted();
    // The client never removes its listener from a signal, so it gets a short-lived signal of its own.
    const attempt = new AbortController();
    const listening = signal && addAbortListener(signal, () => attempt.abort());
    try {
      const limits = { timeout: Math.max(1, Math.ceil(timeoutMs)), signal: attempt.signal };
      const response = await openai.chat.completions.create(body, limits).asResponse();
      const text = await response.text();
      return parseJson(text) ?? text;
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof APIError)) throw error;
      if (error.status) {
        throw classifyFailure(
          error.status,
          error.error,
          readRetryAfterMs(error.headers, options.clock.now()),
        );
      }
      if (error.cause instanceof LlmError) throw error.cause;
      const why = describeError(error.cause ?? error);
      throw new LlmError("unavailable", `The model's server did not answer (${why}). Check OPENAI_BASE_URL.`);
    } finally {
      listening?.[Symbol.dispose]();
    }
  };
}

/** Reads the body before the client sees it, so that the client's timeout and our size limit both cover it. */
async function fetchWhole(send: typeof fetch, url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await send(url, init);
  const text = await readReply(response, MAX_REPLY_BYTES);
  if (text === null) throw new LlmError("rejected", "The model's reply was larger than 1 MB.");
  return new Response(text || null, response);
}
