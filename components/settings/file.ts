import type { SettingField } from "@/server/reports/settings";
import { type Drafts, isObject, patchOf, readJson, settingOf, textOf } from "./text";

export const MAX_FILE_BYTES = 1_000_000;

function isNested({ kind }: SettingField): boolean {
  return kind === "json" || kind === "numbers by name";
}

function draftOf(field: SettingField, value: unknown): string {
  if (value === null && !field.nullable) throw new Error("cannot be null");
  if (!isNested(field) && typeof value === "object" && value !== null)
    throw new Error("expected a single value");
  return textOf(settingOf(field, textOf(value)));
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
  const content = readJson(text);
  if (!isObject(content)) {
    throw new Error("The file must hold one JSON object of settings, as Export writes it.");
  }

  const drafts: Drafts = {};
  const faults: string[] = [];
  for (const [name, value] of Object.entries(content)) {
    const field = fields.find(({ key }) => key === name.trim().toLowerCase());
    try {
      if (!field) throw new Error("there is no such setting");
      if (field.key in drafts) throw new Error("is given twice");
      drafts[field.key] = draftOf(field, value);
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
