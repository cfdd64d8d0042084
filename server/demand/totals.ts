import type { JobTypeCount } from "./types";

/** Null if any part is unknown. */
export function totalOf(parts: readonly (number | null)[]): number | null {
  return parts.every((part) => part !== null) ? parts.reduce((sum, part) => sum + part, 0) : null;
}

export function oldestOf(rows: readonly JobTypeCount[]): number | null {
  const known = rows.flatMap((row) => row.oldestPendingSeconds ?? []);
  return known.length > 0 ? Math.max(...known) : null;
}
