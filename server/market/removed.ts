import { z } from "zod";
import { REMOVED } from "@/server/providers/types";

/** Clients of the API may match these words, and the first release stored them in place of the codes. */
const WORDS = new Map<string, string>([
  [REMOVED.malformed, "incomplete offer"],
  [REMOVED.disk, "disk too small"],
  [REMOVED.excluded, "host banned or in use"],
]);

const CODES = new Map([...WORDS].map(([code, words]) => [words, code]));

/** How many offers a search dropped, by the clause of the filter or the code of the defect. */
export const removedSchema = z
  .record(z.string(), z.number())
  .transform((counts) =>
    Object.fromEntries(Object.entries(counts).map(([by, n]) => [CODES.get(by) ?? by, n])),
  );

/** The counts in words, largest first. */
export function describeRemoved(removed: Record<string, number>): { by: string; offers: number }[] {
  return Object.entries(removed)
    .map(([by, offers]) => ({ by: WORDS.get(by) ?? by, offers }))
    .sort((a, b) => b.offers - a.offers);
}
