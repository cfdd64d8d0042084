import { z } from "zod";
import { Problem } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";
import { faultsIn } from "@/server/core/validation";
import { isMasked } from "./mask";
import { SETTINGS, type SettingKey, type Settings } from "./schema";

export function invalid(message: string): Problem {
  return new Problem(400, "invalid_settings", message);
}

export function parsePatch(patch: unknown): Partial<Settings> {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) {
    throw invalid("Settings must be a JSON object of keys and values.");
  }
  const faults: string[] = [];
  const parsed: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(SETTINGS, key)) {
      faults.push(`${truncate(plainText(key), 60)}: there is no such setting`);
      continue;
    }
    const schema: z.ZodType = isMasked(key, value) ? z.string() : SETTINGS[key as SettingKey].schema;
    const result = schema.safeParse(value);
    if (!result.success) {
      faults.push(...faultsIn(result.error, key).slice(0, 3));
    } else if (/(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])/i.test(JSON.stringify(result.data))) {
      faults.push(`${key}: contains a NUL or a broken character`);
    } else {
      parsed[key] = result.data;
    }
  }
  if (faults.length > 0) throw invalid(faults.slice(0, 100).join("; "));
  return parsed;
}
