import type { z } from "zod";
import { parseJson, readUpTo } from "@/server/core/body";
import { Problem } from "@/server/core/errors";
import { faultsIn } from "@/server/core/validation";

export const MAX_JSON_BYTES = 16 * 1024;
export const MAX_PUSH_BYTES = 256 * 1024;

export async function readJson<T>(request: Request, schema: z.ZodType<T>): Promise<T> {
  const { text, cut } = await readUpTo(request, MAX_JSON_BYTES);
  if (cut) throw new Problem(413, "too_large", `The body may have ${MAX_JSON_BYTES / 1024} KiB.`);
  const json = parseJson(text);
  if (json === undefined) throw new Problem(400, "invalid_input", "The body is not JSON.");
  return checked(json, schema);
}

export function checked<T>(input: unknown, schema: z.ZodType<T>): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = faultsIn(result.error);
  throw new Problem(400, "invalid_input", faults.join("; "));
}

/**
 * Reads a log push up to the size limit. A line cut by the limit is dropped, since half a secret would not be
 * redacted.
 */
export async function readLines(request: Request): Promise<string> {
  const { text, cut } = await readUpTo(request, MAX_PUSH_BYTES);
  return cut && text.includes("\n") ? text.slice(0, text.lastIndexOf("\n")) : text;
}
