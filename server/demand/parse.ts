import type { z } from "zod";
import { parseJson } from "@/server/core/body";

/** Parses a source's reply, or says which field is wrong. */
export function parseReply<T>(body: string, schema: z.ZodType<T>): T {
  return parseValue(jsonOf(body), schema);
}

export function jsonOf(body: string): unknown {
  const json = parseJson(body);
  if (json === undefined)
    throw new Error(body.trim() === "" ? "the reply is empty" : "the reply is not JSON");
  return json;
}

export function parseValue<T>(json: unknown, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error(
    `${issue?.path.length ? `\`${issue.path.join(".")}\`` : "the reply"} is wrong: ${issue?.message}`,
  );
}
