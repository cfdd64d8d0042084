import type { RouterOutputs } from "@/server/api/root";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { REDACTED } from "@/server/core/secrets";
import { oneLine } from "../billing-text";
import { formatJson } from "../output";

type Outcome = RouterOutputs["settingsFile"]["import"];

function formatValue(value: unknown): string {
  return value === REDACTED ? "(hidden)" : formatJson(value, 0);
}

function formatDifference({ pool, key, before, after, to_default }: Outcome["changes"][number]): string {
  if (key === "pool") return `+ pools.${pool}: a new pool`;
  const name = oneLine(pool === DEFAULT_POOL ? key : `pools.${pool}.${key}`);
  if (key.includes(".") && before === null) return `+ ${name}: ${formatValue(after)}`;
  if (key.includes(".") && after === null) return `- ${name}`;
  const follows = pool === DEFAULT_POOL ? "its default" : "the top-level value or its default";
  const why = to_default ? ` (not in the file, so it takes ${follows})` : "";
  return `~ ${name}: ${formatValue(before)} -> ${formatValue(after)}${why}`;
}

export function formatDiff({ changes, kept, warnings }: Outcome, filled: string[]): string {
  const notes = [
    filled.length > 0 && `Filled in from the environment: ${filled.join(", ")}.`,
    kept.length > 0 && `Not in the file, and kept: ${oneLine(kept.join(", "))}.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  const diff = changes.map(formatDifference).join("\n") || "No changes: the settings match the file.";
  return [diff, notes.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}
