import { z } from "zod";
import type { Core } from "@/server/context";
import type { SettingDefinition } from "@/server/settings/define";
import { SETTING_GROUPS } from "@/server/settings/schema";

const CHANGES_SHOWN = 200;

/** Text that may be longer than this is taken to be a script, and gets several lines. */
const ONE_LINE_CHARACTERS = 2_000;

type SettingValue = string | number | boolean | object | null;

/** What a form needs to know of a setting. */
export interface SettingField {
  key: string;
  group: string;
  help: string;
  default: SettingValue;
  kind: "boolean" | "choice" | "number" | "line" | "script" | "numbers by name" | "json";
  choices: string[];
  /** Empty means null. */
  nullable: boolean;
}

function kindOf(shape: z.core.JSONSchema.BaseSchema): SettingField["kind"] {
  if (shape.enum) return "choice";
  if (shape.type === "boolean") return "boolean";
  if (shape.type === "number" || shape.type === "integer") return "number";
  if (typeof shape.additionalProperties === "object" && kindOf(shape.additionalProperties) === "number") {
    return "numbers by name";
  }
  if (shape.type !== "string") return "json";
  return (shape.maxLength ?? 0) > ONE_LINE_CHARACTERS ? "script" : "line";
}

function field(group: string, key: string, definition: SettingDefinition<SettingValue>): SettingField {
  const { schema, help } = definition;
  const nullable = schema instanceof z.ZodNullable;
  const shape = z.toJSONSchema(nullable ? schema.unwrap() : schema, { io: "input" });
  const choices = (shape.enum ?? []).map(String);
  return { key, group, help, default: definition.default, kind: kindOf(shape), choices, nullable };
}

/** Read from the schemas, so that a new setting appears in the console by itself. */
export function settingFields(): SettingField[] {
  return Object.entries(SETTING_GROUPS).flatMap(([group, settings]) =>
    Object.entries(settings).map(([key, definition]) => field(group, key, definition)),
  );
}

export interface SettingChangeView {
  id: number;
  key: string;
  before: SettingValue;
  after: SettingValue;
  actor: string;
  at: string;
}

/** Who changed what, newest first. Secrets were masked before they were recorded. */
export async function settingChanges({ db }: Core): Promise<SettingChangeView[]> {
  const rows = await db.settingChange.findMany({ orderBy: { id: "desc" }, take: CHANGES_SHOWN });
  return rows.map((row) => ({ ...row, at: row.at.toISOString() }));
}
