import { Problem } from "@/server/core/errors";
import { plainText, truncate } from "@/server/core/text";

export function unreadable(message: string): Problem {
  return new Problem(400, "unreadable_trace", message);
}

/** One value in the file. */
export interface Cell {
  text: string;
  line: number;
}

export function badCell({ text, line }: Cell, complaint: string): Problem {
  const value = text === "" ? "an empty cell" : quoted(text);
  return unreadable(`Line ${line}: ${value} ${complaint}`);
}

export function quoted(text: string): string {
  return JSON.stringify(truncate(plainText(text), 40));
}
