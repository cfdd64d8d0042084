import { readFileSync, statSync } from "node:fs";
import { parse } from "yaml";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import { parsePatch } from "@/server/settings/parse";
import type { Settings } from "@/server/settings/schema";

const MAX_FILE_BYTES = 1_000_000;

/** A YAML or JSON file with settings as its top-level keys. */
export function readSettingsFile(path: string): Partial<Settings> {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 1e6} MB`);
    const content: unknown = parse(decodeFile(readFileSync(path)), { logLevel: "error" });
    if (typeof content !== "object" || content === null || Array.isArray(content)) {
      throw new Error("it must hold settings as its top-level keys, such as `queue_kind: bullmq`");
    }
    return parsePatch(content);
  } catch (error) {
    // Keep only the error's first line. The rest quotes the file, which may hold a secret.
    throw new Error(`Cannot use ${path}: ${describeError(error).replace(/:?\n[\s\S]*/, "")}`);
  }
}
