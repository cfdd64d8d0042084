import { distance } from "fastest-levenshtein";
import { MINUTE_MS } from "@/server/core/clock";
import { plainText, truncate } from "@/server/core/text";
import type { SourceNotice } from "./types";

const MAX_NAME_CHARACTERS = 300;
const MAX_CANDIDATES = 500;
const NAMES_SHOWN = 5;

/** A name from outside, safe to store and show. */
export function plainName(name: string): string {
  return plainText(truncate(name, MAX_NAME_CHARACTERS));
}

export function quoted(name: string): string {
  return `"${truncate(plainName(name), 80)}"`;
}

export function quotedList(names: readonly string[]): string {
  const rest = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).map(quoted).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** Returns the candidate that `name` most likely misspells, ignoring case, a hash tag's braces and a prefix. */
export function nearestName(name: string, candidates: readonly string[]): string | null {
  const hasPrefix = name.includes(":");
  const core = (text: string): string =>
    plainName(text)
      .toLowerCase()
      .replace(hasPrefix ? /[{}]/g : /^.*:|[{}]/g, "");
  const wanted = core(name);
  const [best] = candidates
    .slice(0, MAX_CANDIDATES)
    .map((candidate) => ({ candidate, edits: distance(wanted, core(candidate)) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, wanted.length / 3) ? best.candidate : null;
}

export interface MissingName {
  name: string;
  nearest: string | null;
  notice: SourceNotice;
}

/** What to say of a name in `queue_names` that the source does not have, given the `others` that it has. */
export function missingName(noun: string, name: string, others: readonly string[]): MissingName {
  const nearest = nearestName(name, others);
  const listed = others.length > 0 ? ` The source has ${quotedList(others)}.` : "";
  const hint = nearest === null ? listed : ` Did you mean ${quoted(nearest)}?`;
  const notice: SourceNotice = {
    code: "unknown_name",
    status: "warn",
    message: `\`queue_names\` has ${quoted(name)}, but there is no such ${noun}.${hint}`,
    fix: "Correct `queue_names`. If the name is right, it counts as empty until its first job arrives.",
  };
  return { name, nearest, notice };
}

/** A name that looks misspelt may be one that is still unused, so after this long it counts as empty. */
const DOUBT_MS = 10 * MINUTE_MS;

/**
 * Returns a check for when the source has none of the names. It throws for a while if one looks misspelt, because
 * reading zero from the wrong name would release the machines that work on the right one.
 */
export function slipGuard(): (missing: MissingName[], now: Date) => void {
  let doubt: { name: string; sinceMs: number } | null = null;
  return (missing, now) => {
    const slip = missing.find(({ nearest }) => nearest !== null);
    if (!slip) return;
    if (doubt?.name !== slip.name) doubt = { name: slip.name, sinceMs: now.getTime() };
    if (now.getTime() - doubt.sinceMs < DOUBT_MS) throw new Error(slip.notice.message);
  };
}
