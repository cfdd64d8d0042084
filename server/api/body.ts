import { readUpTo } from "@/server/core/body";
import { Problem } from "@/server/core/errors";

export const MAX_BODY_BYTES = 1_000_000;

/** Refuses a large body by its declared length if it has one, and otherwise as soon as it passes the limit. */
export async function readBody(request: Request): Promise<string> {
  const tooLarge = (): Problem =>
    new Problem(413, "body_too_large", `A request's body may have ${MAX_BODY_BYTES / 1e6} MB at most.`);
  if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge();
  const { text, cut } = await readUpTo(request, MAX_BODY_BYTES);
  if (cut) throw tooLarge();
  return text;
}

/** The body as JSON, whatever its content type says. No body is an empty object. */
export async function readJsonObject(request: Request): Promise<Record<string, unknown>> {
  const text = await readBody(request);
  if (text.trim() === "") return {};
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const place = /at position \d+/.exec(String(error))?.[0];
    throw new Problem(400, "invalid_json", `The body is not valid JSON${place ? ` ${place}` : ""}.`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new Problem(400, "invalid_json", "The body must be a JSON object.");
  }
  return value as Record<string, unknown>;
}
