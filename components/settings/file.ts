import type { SettingField } from "@/server/reports/settings";
import { type Drafts, isObject, patchOf, readJson, settingOf, textOf } from "./text";

export const MAX_FILE_BYTES = 1_000_000;

/** The server puts the stored secret back wherever it is sent this. */
const REDACTED = "[redacted]";

/** An export may write a variable in place of these. What is stored then stays. */
const HIDDEN_WHOLE = ["worker_onstart", "worker_command", "worker_ready_command", "queue_sql", "status_url"];

function isNested({ kind }: SettingField): boolean {
  return kind === "json" || kind === "numbers by name";
}

function draftOf(field: SettingField, value: unknown): string {
  if (value === null && !field.nullable) throw new Error("cannot be null");
  if (!isNested(field) && typeof value === "object" && value !== null)
    throw new Error("expected a single value");
  return textOf(settingOf(field, textOf(value)));
}

async function readYaml(text: string): Promise<unknown> {
  const { parseDocument } = await import("yaml");
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { logLevel: "error" });
  const [error] = [...document.errors, ...document.warnings];
  // The library's message quotes the file, which may hold a secret.
  if (error) throw new Error(`Line ${error.linePos?.[0].line} is not valid YAML.`);
  return document.toJS();
}

function isVariable(value: unknown): boolean {
  return typeof value === "string" && /^\$\{\w+\}$/.test(value);
}

/**
 * A browser cannot fill in the variables of a file from `fleetwarden export`, so a secret keeps its stored value.
 * The console's own JSON has no variables: in its scripts they are the shell's.
 */
function withoutVariables(value: unknown, key: string, isJson: boolean): unknown {
  if (isObject(value)) {
    const entries = Object.entries(value).map(([name, item]) => [name, withoutVariables(item, key, isJson)]);
    return Object.fromEntries(entries);
  }
  if (key === "worker_env" && isVariable(value)) return REDACTED;
  if (isJson || typeof value !== "string") return value;
  if (/(?<!\$)\$\{/.test(value)) throw new Error("names a variable, which only `fleetwarden apply` fills in");
  return value.replaceAll("$${", () => "${");
}

/**
 * Reads an exported file, or part of one, into drafts for the form. Throws an error that names any faults.
 */
export async function readSettingsFile(bytes: Uint8Array, fields: SettingField[]): Promise<Drafts> {
  if (bytes.length > MAX_FILE_BYTES)
    throw new Error("The file is larger than 1 MB, which no settings file is.");
  // The decoder is large, so it is loaded only when a file is imported.
  const { decodeFile } = await import("@/server/core/encoding");
  const text = decodeFile(bytes).trim();
  if (text === "") throw new Error("The file is empty.");
  const isJson = /^[[{/]/.test(text);
  const file = isJson ? readJson(text) : await readYaml(text);
  if (!isObject(file)) {
    throw new Error("The file must hold one JSON object of settings, or YAML, as an export writes it.");
  }
  const { $schema: _, pools, ...content } = file;
  if (pools) throw new Error("The file has pools, which only `fleetwarden apply` reads.");

  const drafts: Drafts = {};
  const faults: string[] = [];
  for (const [name, value] of Object.entries(content)) {
    const field = fields.find(({ key }) => key === name.trim().toLowerCase());
    try {
      if (!field) throw new Error("there is no such setting");
      if (field.key in drafts) throw new Error("is given twice");
      if (isVariable(value) && HIDDEN_WHOLE.includes(field.key)) continue;
      drafts[field.key] = draftOf(field, withoutVariables(value, field.key, isJson));
    } catch (error) {
      faults.push(`${name.slice(0, 60)}: ${(error as Error).message}`);
    }
  }
  if (faults.length > 0) throw new Error(faults.slice(0, 10).join("; "));
  return drafts;
}

/**
 * Lists the keys that a file changes, meaning that they match neither the masked nor the unmasked settings.
 */
export function changedBy(fields: SettingField[], file: Drafts, views: Record<string, unknown>[]): string[] {
  const patches = views.map((view) => patchOf(fields, file, view).values);
  return Object.keys(file).filter((key) => patches.every((patch) => key in patch));
}
