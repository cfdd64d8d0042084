import { readFileSync, statSync } from "node:fs";
import { parse } from "dotenv";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import { isQueueVariable } from "@/server/demand/source";
import { VARIABLES } from "./variables";

const MAX_FILE_BYTES = 1_000_000;

/** The variables in a `.env` file, or none if there is no such file. */
export function readEnvironmentFile(path: string): Record<string, string> {
  const stats = statSync(path, { throwIfNoEntry: false });
  // Python's virtual environments are often folders of this name.
  if (!stats || stats.isDirectory()) return {};
  if (stats.size > MAX_FILE_BYTES) throw new Error(`${path} is larger than ${MAX_FILE_BYTES / 1e6} MB.`);
  try {
    const text = decodeFile(readFileSync(path)).replace(/\r\n?/g, "\n");
    text.split("\n").forEach(checkLine);
    return parse(text);
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${describeError(error)}`);
  }
}

/**
 * Refuses a line that the parser would silently skip or cut short. A skipped API key would start the sandbox.
 */
function checkLine(line: string, index: number): void {
  const [, name, rest = ""] = /^\s*(?:export\s+)?(\w+)(.*)$/.exec(line) ?? [];
  if (!name || !(Object.hasOwn(VARIABLES, name) || isQueueVariable(name))) return;
  const place = `line ${index + 1}, ${name}`;
  const value = /^(?:\s*=|:\s)\s*(.*)$/.exec(rest)?.[1];
  if (value === undefined) throw new Error(`${place}, needs an = between the name and the value.`);
  if (/^["'`]/.test(value)) {
    if (!/^("[^"]*"|'[^']*'|`[^`]*`)\s*(#.*)?$/.test(value))
      throw new Error(`${place}, does not end with the quote that it starts with, or has that quote inside.`);
  } else if (/^[^#]*[^\s#]#/.test(value)) {
    throw new Error(`${place}, has a # that would start a comment. Put the value in quotes.`);
  }
}
