import { z } from "zod";
import { firstRows } from "@/server/core/bounded";
import { SECOND_MS } from "@/server/core/clock";
import { plainText, truncate } from "@/server/core/text";
import { LlmError } from "./types";

/** Servers share no error code for a request that is too long, so each one's wording is matched. */
const OVERFLOW = [
  /context_length_exceeded|exceed_context_size/,
  /exceeds? (?:the )?(?:available )?context|context size has been exceeded/i,
  /(?:maximum|(?:greater|longer) than the) (?:context|prompt) length|context length is only/i,
  /exceeds the maximum (?:model length|number of tokens)/i,
  /(?:prompt|input) (?:is )?too long|reduce the length of the (?:messages|input)/i,
];

/** OpenAI calls it a rate limit when one request exceeds a whole minute's tokens, but no wait would help. */
const NEVER_FITS = /request too large/i;

/** Rate-limit errors also mention tokens and limits, and must not be mistaken for an overflow. */
const THROTTLED = /rate.?limit|too many requests|throttl/i;

const NO_CREDIT = /insufficient_quota/;

/** Gemini answers a wrong key with a 400. */
const KEY_REFUSED = /API key not valid|pass a valid API key/i;

const detail = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  type: z.unknown().optional(),
  details: firstRows(z.object({ retryDelay: z.string().optional() }).catch({}), 20).catch([]),
});

interface ErrorBody {
  words: string;
  labels: string;
  status: number | null;
  /** Gemini gives its wait here, as in `"37.5s"`, and sends no `Retry-After`. */
  retryDelayMs: number | null;
}

/**
 * The server's own words, from `{error: {message}}`, `{error: "…"}`, a bare `{message}` or a page of text. Gemini wraps
 * the first of these in an array.
 */
function readBody(sent: unknown): ErrorBody {
  const body = Array.isArray(sent) ? sent[0] : sent;
  const inner = z.object({ error: z.unknown() }).safeParse(body).data?.error ?? body;
  const known = detail.safeParse(inner).data;
  const seconds = Number.parseFloat(known?.details.find((each) => each.retryDelay)?.retryDelay ?? "");
  const words = known?.message ?? (typeof inner === "string" ? inner : (JSON.stringify(inner) ?? ""));
  const status = Number(known?.code);
  return {
    words: truncate(plainText(words.slice(0, 2_000)).replace(/\s+/g, " ").trim(), 300),
    labels: JSON.stringify([known?.code, known?.type]),
    status: status >= 400 && status < 600 ? status : null,
    retryDelayMs: seconds >= 0 ? Math.ceil(seconds * SECOND_MS) : null,
  };
}

/** Turns an error reply into one that says what to do. `httpStatus` is null for an error inside a 200. */
export function classifyFailure(
  httpStatus: number | null,
  body: unknown,
  headerWaitMs: number | null,
): LlmError {
  const { words, labels, status: innerStatus, retryDelayMs } = readBody(body);
  const retryAfterMs = headerWaitMs ?? retryDelayMs;
  const status = httpStatus ?? innerStatus ?? 502;
  const text = `${labels} ${words}`;
  const said = words ? `${status}: ${words}` : `${status}`;

  if (status === 402 || NO_CREDIT.test(text)) {
    return new LlmError(
      "no_credit",
      `The model's account has no credit (${said}). Add some with its provider.`,
    );
  }
  const neverFits = NEVER_FITS.test(text);
  if ((status === 429 || THROTTLED.test(text)) && !neverFits) {
    return new LlmError("rate_limited", `The model's server is limiting requests (${said}).`, retryAfterMs);
  }
  if (status === 413 || neverFits || OVERFLOW.some((wording) => wording.test(text))) {
    return new LlmError(
      "overflow",
      `The request was too large for the model's server (${said}). Lower context_tokens or max_reply_tokens.`,
    );
  }
  if (status === 401 || status === 403 || KEY_REFUSED.test(text)) {
    return new LlmError("key_refused", `The model's server refused the key (${said}). Check OPENAI_API_KEY.`);
  }
  if (status >= 500 || status === 408 || status === 409) {
    return new LlmError("unavailable", `The model's server failed (${said}).`, retryAfterMs);
  }
  const hint = status === 404 ? " Check OPENAI_MODEL, and that OPENAI_BASE_URL ends in /v1." : "";
  return new LlmError("rejected", `The model's server refused the request (${said}).${hint}`);
}

export function readRetryAfterMs(headers: Headers, now: Date): number | null {
  const seconds = headers.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(seconds) ? Number(seconds) * SECOND_MS : Date.parse(seconds) - now.getTime(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? null : Math.max(0, ms);
}
