import { stripVTControlCharacters } from "node:util";

/** Controls other than tab and newline, and the marks that reorder text on screen. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Makes a stranger's text safe to store and print: no terminal escapes, no NUL, no broken surrogates. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, "").toWellFormed();
}

export const ELLIPSIS = "…";

export function truncate(text: string, maxCharacters: number): string {
  return text.length <= maxCharacters
    ? text
    : `${text.slice(0, maxCharacters - 1).toWellFormed()}${ELLIPSIS}`;
}

/** Returns the end of the text, starting at a whole line if possible, so that no secret is cut in half. */
export function lastLines(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const tail = text.slice(-maxCharacters);
  return tail.slice(tail.trimEnd().indexOf("\n") + 1).toWellFormed();
}
