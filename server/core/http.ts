import { unescape as percentDecoded } from "node:querystring";
import { readReply } from "./body";
import { describeError } from "./errors";
import { plainText, truncate } from "./text";

const TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

export class HttpStatusError extends Error {
  constructor(
    readonly status: number,
    readonly headers: Headers,
    readonly body: string,
  ) {
    const excerpt = truncate(plainText(body.slice(0, 2_000)).replace(/\s+/g, " ").trim(), 160);
    super(`HTTP ${status}${excerpt ? `: ${excerpt}` : ""}`);
  }
}

/**
 * Calls an address that the operator configured, within a time and a size limit, and returns the body of a 2xx
 * reply. Errors leave the address out, because its path or query is often the secret.
 */
export async function request(
  fetcher: typeof fetch,
  address: string | URL,
  init: RequestInit = {},
  timeoutMs = TIMEOUT_MS,
): Promise<string> {
  const url = new URL(address);
  const headers = new Headers(init.headers);
  if (url.username || url.password) {
    // `fetch` refuses credentials in the address.
    const credentials = `${percentDecoded(url.username)}:${percentDecoded(url.password)}`;
    headers.set("authorization", `Basic ${Buffer.from(credentials).toString("base64")}`);
    url.username = url.password = "";
  }
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetcher(url.href, { ...init, headers, signal });
    const body = await readReply(response, MAX_REPLY_BYTES);
    if (body === null) throw new Error(`the reply is larger than ${MAX_REPLY_BYTES / 1024 / 1024} MB`);
    if (!response.ok) throw new HttpStatusError(response.status, response.headers, body);
    return body;
  } catch (error) {
    if (error instanceof HttpStatusError) throw error;
    if (signal.aborted) throw new Error(`no answer within ${timeoutMs / 1_000} s`);
    throw new Error(describeError(error).replace(/^fetch failed: /, ""));
  }
}
