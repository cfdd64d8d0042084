import { z } from "zod";
import { DAY_MS, SECOND_MS } from "@/server/core/clock";
import { plainText, truncate } from "@/server/core/text";
import { ProviderError, type ProviderErrorCode } from "../types";

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  /** Undefined when the body is not JSON. */
  json: unknown;
}

const optionalText = z.string().optional().catch(undefined);

/** Any of these keys may be absent, and the body may not be JSON at all. */
const envelopeSchema = z
  .object({
    success: z.boolean().optional().catch(undefined),
    error: optionalText,
    msg: optionalText,
    message: optionalText,
    detail: optionalText,
    retry_after: z.number().positive().optional().catch(undefined),
  })
  .catch({})
  .transform(({ msg, message, detail, ...rest }) => ({ ...rest, said: msg ?? message ?? detail }));

type Envelope = z.infer<typeof envelopeSchema>;

const CODE_OF_ERROR = new Map<string | undefined, ProviderErrorCode>([
  ["auth_error", "key_refused"],
  ["search_quota_exceeded", "search_quota_exceeded"],
  ["rate_limit_exceeded", "rate_limited"],
  ["HTTPTooManyRequests", "rate_limited"],
  ["no_such_ask", "offer_unavailable"],
  ["insufficient_credit", "insufficient_credit"],
  ["resources_unavailable", "resources_unavailable"],
  ["no_such_instance", "no_such_instance"],
  ["not_found", "no_such_instance"],
  ["invalid_id", "no_such_instance"],
]);

/** vast.ai's own client knows a deleted key and an expired two-factor session by these words alone. */
const KEY_IS_BAD = /^(Invalid user key|Session expired)/;

const HEADLINES: Record<ProviderErrorCode, string> = {
  key_refused: "The key was refused by vast.ai; check VAST_API_KEY",
  rate_limited: "vast.ai is limiting the rate of our calls",
  search_quota_exceeded: "vast.ai's daily search quota is used up",
  offer_unavailable: "The offer is no longer available",
  insufficient_credit: "The vast.ai account has too little credit",
  resources_unavailable: "The host's GPU is in use by another renter",
  no_such_instance: "vast.ai does not know the instance",
  rejected: "vast.ai refused the call",
  unclear: "vast.ai gave no clear answer",
};

const MAX_DETAIL_CHARACTERS = 300;

/** The failure that a reply reports, in its status or inside a 200; null when it reports none. */
export function refusalIn(reply: Reply, now: Date, redact: (text: string) => string): ProviderError | null {
  const envelope = envelopeSchema.parse(reply.json);
  const failedInside = envelope.success === false || (envelope.success !== true && Boolean(envelope.error));
  if (isSuccessStatus(reply.status) && !failedInside) return null;

  const code = classify(reply, envelope);
  const detail = truncate(redact(plainText(explanation(reply, envelope))), MAX_DETAIL_CHARACTERS);
  const message = `${HEADLINES[code]} (HTTP ${reply.status}${detail && `: ${detail}`})`;
  return new ProviderError(code, message, retryAfterMs(code, reply, envelope, now));
}

function isSuccessStatus(status: number): boolean {
  return status >= 200 && status < 300;
}

function classify({ status, json }: Reply, envelope: Envelope): ProviderErrorCode {
  if (status >= 500 || status === 408) return "unclear";
  // The body outranks the status: a bad key and a destroyed instance both answer 404.
  if (KEY_IS_BAD.test(envelope.said ?? "")) return "key_refused";
  const named = CODE_OF_ERROR.get(envelope.error);
  if (named) return named;
  if (envelope.said?.includes("no_such_ask")) return "offer_unavailable";
  if (status === 429) return "rate_limited";
  // A 403 that names another error is about one offer or instance, and one that is not JSON comes from a proxy.
  if (status === 401 || (status === 403 && json !== undefined && !envelope.error)) return "key_refused";
  // Machines have been rented by a call that answered 200 with `success: false`.
  return isSuccessStatus(status) ? "unclear" : "rejected";
}

function explanation({ status, text, json }: Reply, envelope: Envelope): string {
  if (status >= 300 && status < 400) return "a redirect; VAST_URL must be an origin, without /api";
  if (json !== undefined) {
    const reason = [envelope.error, envelope.said].filter(Boolean).join(", ");
    return reason || (envelope.success === false ? "success: false, with no reason" : "");
  }
  // Broken JSON may hold an instance's secrets, and a page of HTML says no more than its title.
  if (/^\s*[{[]/.test(text)) return "";
  const opening = text.slice(0, 4_000);
  const words = /^\s*</.test(opening) ? (/<title>([^<]*)/i.exec(opening)?.[1] ?? "an HTML page") : opening;
  return words.replace(/\s+/g, " ").trim();
}

function retryAfterMs(code: ProviderErrorCode, reply: Reply, envelope: Envelope, now: Date): number | null {
  if (code !== "rate_limited" && code !== "search_quota_exceeded") return null;
  const threshold = /threshold=([\d.]+)/.exec(envelope.said ?? reply.text)?.[1];
  const seconds = envelope.retry_after ?? Number(reply.headers.get("retry-after") ?? threshold);
  if (seconds > 0) return Math.min(Math.ceil(seconds * SECOND_MS), DAY_MS);
  // The quota is reset at midnight UTC.
  return code === "search_quota_exceeded" ? DAY_MS - (now.getTime() % DAY_MS) : null;
}
