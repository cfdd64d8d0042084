import JSON5 from "json5";
import type { SettingField } from "@/server/reports/settings";

/** The form holds every value as text, whether it was typed or came from a file. */
export type Drafts = Record<string, string>;

export function textOf(value: unknown): string {
  if (value === null) return "";
  return typeof value === "object" ? JSON.stringify(value, null, 2) : String(value);
}

/** JSON as people write it: with comments, single or curly quotes, bare keys and trailing commas. */
export function readJson(text: string): unknown {
  try {
    return JSON5.parse(text);
  } catch (error) {
    // Curly quotes are straightened only on a second try, since one inside a string may be intended.
    const straightened = text.replace(/[“”„]/g, '"').replace(/[‘’]/g, "'");
    if (straightened !== text) return readJson(straightened);
    throw new Error(`not valid JSON: ${(error as Error).message.replace("JSON5: ", "")}`);
  }
}

function unquoted(text: string): string {
  return /^(?:"([^"]*)"|'([^']*)'|“([^”]*)”|‘([^’]*)’)$/.exec(text)?.slice(1).join("").trim() ?? text;
}

function numberOf(text: string): number {
  // Commas are refused: "1,500" is 1500 to some people and 1.5 to others, and it may be a spending cap.
  if (/^[\d\s.]*,[\d\s.,]*$/.test(text)) throw new Error("write it without a comma, as in 1500 or 1.5");
  if (!/^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?$/i.test(text)) throw new Error("expected a number");
  return Number(text);
}

function numbersOf(json: unknown): Record<string, number> {
  if (!isObject(json)) throw new Error('expected names with numbers, such as {"name": 60}');
  return Object.fromEntries(
    Object.entries(json).map(([name, value]) => [name.trim(), numberOf(String(value).trim())]),
  );
}

export function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

function choiceOf(text: string, choices: string[]): string {
  const choice = choices.find((each) => each === text.toLowerCase());
  if (choice === undefined) throw new Error(`expected one of ${choices.join(", ")}`);
  return choice;
}

/** Converts a draft to its value, or throws if it cannot. The server decides whether the value is allowed. */
export function settingOf(field: SettingField, draft: string): unknown {
  const text = unquoted(draft.trim());
  if (text === "" && field.nullable) return null;
  switch (field.kind) {
    case "number":
      return numberOf(text);
    case "boolean":
      return choiceOf(text, ["true", "false"]) === "true";
    case "choice":
      return choiceOf(text, field.choices);
    case "numbers by name":
      return numbersOf(readJson(text || "{}"));
    case "json":
      return text === "" ? (Array.isArray(field.default) ? [] : {}) : readJson(text);
    case "script":
      // A no-break space may be intended inside a string, so it is refused rather than silently replaced.
      if (draft.includes("\u00a0"))
        throw new Error("has a no-break space, which a shell does not take for a space");
      // A shell takes a carriage return for part of the command.
      return draft.replace(/\r\n?/g, "\n");
    case "line":
      // Text copied from a web page has no-break spaces, which look like spaces and match none.
      return text.replace(/\p{Zs}/gu, " ");
  }
}

export interface Patch {
  values: Record<string, unknown>;
  errors: Record<string, string>;
}

/** The drafts that differ from what is stored, and those that cannot be read. With nothing stored, all differ. */
export function patchOf(fields: SettingField[], drafts: Drafts, stored: Record<string, unknown>): Patch {
  const patch: Patch = { values: {}, errors: {} };
  for (const field of fields) {
    const draft = drafts[field.key];
    if (draft === undefined) continue;
    try {
      const value = settingOf(field, draft);
      if (textOf(value) !== textOf(stored[field.key])) patch.values[field.key] = value;
    } catch (error) {
      patch.errors[field.key] = (error as Error).message;
    }
  }
  return patch;
}

/** Splits the server's message, "key: fault; key.part: fault", into a fault for each key. */
export function faultsByKey(message: string, keys: string[]): Record<string, string> {
  const faults: Record<string, string> = {};
  for (const fault of message.split(new RegExp(`; (?=(?:${keys.join("|")})[.:])`))) {
    const [, key = "", part, text] = /^(\w+)(?:\.([^:]*))?: (.*)$/s.exec(fault) ?? [];
    if (keys.includes(key)) faults[key] ??= part ? `${part}: ${text}` : String(text);
  }
  return faults;
}
