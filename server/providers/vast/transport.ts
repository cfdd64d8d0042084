import type { z } from "zod";
import { parseJson, readReply } from "@/server/core/body";
import { type Clock, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { Secrets } from "@/server/core/secrets";
import { ProviderError } from "../types";
import { type Endpoint, GAP_MARGIN_MS, MIN_GAP_MS, type Pacer } from "./pace";
import { type Reply, refusalIn } from "./refusal";

export interface VastOptions {
  /** An origin, without `/api`. */
  url: string;
  apiKey: string;
  fetch: typeof fetch;
  clock: Clock;
  pacer: Pacer;
  /** Removed from any of vast.ai's text that is passed on. */
  secrets?: Secrets;
  /** Ends waits for a turn. A call that has left is allowed to finish, so that its answer is not lost. */
  shutdown?: AbortSignal;
  timeoutMs?: number;
}

export interface Call {
  endpoint: Endpoint;
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** After `/api`, with the trailing slash that vast.ai insists on. */
  path: string;
  /** Values other than strings are sent as JSON. */
  query?: Record<string, unknown>;
  body?: object;
  beforeSend?: () => Promise<void>;
}

const DEFAULT_TIMEOUT_MS = 30 * SECOND_MS;

/** A search that ignores its limit and returns a thousand offers takes about 3 MB. */
export const MAX_REPLY_BYTES = 8 * 1024 * 1024;

/**
 * The longest that a `Retry-After` delays the endpoint's other callers. They must schedule a longer wait themselves.
 */
const MAX_HOLD_MS = 10 * SECOND_MS;

/** Paced, bounded HTTP calls to vast.ai, with every failure turned into a `ProviderError`. */
export class Transport {
  private readonly secrets: Secrets;

  constructor(private readonly options: VastOptions) {
    this.secrets = options.secrets ?? new Secrets();
    this.secrets.add(options.apiKey);
  }

  readonly redact = (text: string): string => this.secrets.redact(text);

  async call<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return this.read(call, await this.send(call), schema);
  }

  /** Waits for the endpoint's turn, and returns whatever vast.ai answers. */
  async send(call: Call): Promise<Reply> {
    await this.wait(await this.reserve(call.endpoint, MIN_GAP_MS[call.endpoint] + GAP_MARGIN_MS));
    await call.beforeSend?.();

    const url = new URL(`${this.options.url.replace(/\/+$/, "")}/api${call.path}`);
    for (const [name, value] of Object.entries(call.query ?? {})) {
      if (value != null)
        url.searchParams.set(name, typeof value === "string" ? value : JSON.stringify(value));
    }
    return this.exchange(url, {
      method: call.method,
      headers: {
        accept: "application/json",
        authorization: `Bearer ${this.options.apiKey}`,
        ...(call.body && { "content-type": "application/json" }),
      },
      body: call.body && JSON.stringify(call.body),
    });
  }

  /** The body of a reply that reports success and has the expected shape. */
  async read<T>(call: Call, reply: Reply, schema: z.ZodType<T>): Promise<T> {
    const refusal = refusalIn(reply, this.options.clock.now(), this.redact);
    if (refusal?.code === "rate_limited" && refusal.retryAfterMs !== null) {
      await this.reserve(call.endpoint, Math.min(refusal.retryAfterMs, MAX_HOLD_MS));
    }
    if (refusal) throw refusal;

    const parsed = schema.safeParse(reply.json);
    if (parsed.success) return parsed.data;
    const flaw = flawIn(reply, parsed.error);
    throw new ProviderError("unclear", `vast.ai's reply could not be read (HTTP ${reply.status}: ${flaw})`);
  }

  /** Fetches a public address that vast.ai named. The key is not sent there. */
  download(url: URL): Promise<Reply> {
    return this.exchange(url, { method: "GET" });
  }

  async wait(ms: number): Promise<void> {
    if (ms <= 0) return;
    try {
      await this.options.clock.sleep(ms, this.options.shutdown);
    } catch {
      throw new ProviderError("rate_limited", "Fleetwarden shut down while the call waited for its turn", ms);
    }
  }

  private reserve(endpoint: Endpoint, gapMs: number): Promise<number> {
    return this.options.pacer(`vast:${endpoint}`, gapMs);
  }

  private async exchange(url: URL, init: RequestInit): Promise<Reply> {
    const { fetch, timeoutMs = DEFAULT_TIMEOUT_MS } = this.options;
    try {
      // Following a redirect would turn a PUT into a GET, or hand the request to another host.
      const response = await fetch(url, {
        ...init,
        redirect: "manual",
        signal: AbortSignal.timeout(timeoutMs),
      });
      const text = await readReply(response, MAX_REPLY_BYTES);
      if (text === null) throw new Error(`the reply is larger than ${MAX_REPLY_BYTES / 1024 / 1024} MiB`);
      return { status: response.status, headers: response.headers, text, json: parseJson(text) };
    } catch (error) {
      const timedOut = error instanceof Error && error.name === "TimeoutError";
      const cause = timedOut ? `timed out after ${timeoutMs / SECOND_MS} s` : describeError(error);
      throw new ProviderError("unclear", `vast.ai did not answer (${this.redact(cause)})`);
    }
  }
}

/** Says where the reply went wrong without quoting it, since rows hold secrets. */
function flawIn(reply: Reply, error: z.ZodError): string {
  if (reply.text.trim() === "") return "an empty body";
  if (reply.json === undefined) return "the body is not JSON";
  const path = error.issues[0]?.path.join(".");
  return path ? `"${path}" is missing or malformed` : "the body has an unexpected shape";
}
