import type { z } from "zod";
import { Problem } from "@/server/core/errors";

export const MAX_JSON_BYTES = 16 * 1024;
export const MAX_PUSH_BYTES = 256 * 1024;

export async function readJson<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
  const { text, cut } = await readUpTo(request, MAX_JSON_BYTES);
  if (cut) throw new Problem(413, "too_large", `The body may have ${MAX_JSON_BYTES / 1024} KiB.`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new Problem(400, "invalid_input", "The body is not JSON.");
  }
  return checked(json, schema);
}

export function checked<T>(input: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new Problem(400, "invalid_input", faults.join("; "));
}

/** What is past the limit is dropped, and so is a line that it cuts: half a secret could not be recognised. */
export async function readLines(request: Request): Promise<string> {
  const { text, cut } = await readUpTo(request, MAX_PUSH_BYTES);
  return cut && text.includes("\n") ? text.slice(0, text.lastIndexOf("\n")) : text;
}

async function readUpTo(request: Request, maxBytes: number): Promise<{ text: string; cut: boolean }> {
  const reader = request.body?.getReader();
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  while (reader && bytes <= maxBytes) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    bytes += value.length;
  }
  // The rest is left unread, not cancelled: that would close the connection before the reply.
  reader?.releaseLock();
  const text = new TextDecoder().decode(Buffer.concat(chunks).subarray(0, maxBytes));
  return { text, cut: bytes > maxBytes };
}
