import { z } from "zod";
import type { Core } from "@/server/db/core";
import { defaultsFor, defaultVaries } from "@/server/settings/defaults";
import type { SettingDefinition } from "@/server/settings/define";
import { maskedSettings } from "@/server/settings/mask";
import { isPoolKey, poolSettings } from "@/server/settings/pool-keys";
import { SETTING_GROUPS, type SettingKey, type Settings } from "@/server/settings/schema";
import { settingWarnings } from "@/server/settings/warnings";

const CHANGES_SHOWN = 200;

/** Text that may be longer than this is taken to be a script, and gets several lines. */
const ONE_LINE_CHARACTERS = 2_000;

const MAIN: string[] = [
  "autonomy",
  "worker_image",
  "worker_command",
  "offer_filter",
  "max_instances",
  "max_dollars_per_hour",
  "max_dollars_per_day",
  "wait_target_minutes",
  "jobs_per_hour",
  "startup_minutes",
] satisfies SettingKey[];

type SettingValue = string | number | boolean | object | null;

/** What a form needs to know of a setting. */
export interface SettingField {
  key: string;
  group: string;
  help: string;
  /** The default that applies now. */
  default: SettingValue;
  /** The default depends on other settings. */
  varies: boolean;
  /** The operator has set it, so it does not follow its default. */
  chosen: boolean;
  /** The setting does not apply to this workload. An imported file may still name it. */
  hidden: boolean;
  /** It is among the ten that most operators need. */
  main: boolean;
  /** Why its stored value does not suit the others. */
  warning: string | null;
  kind: "boolean" | "choice" | "number" | "line" | "script" | "numbers by name" | "json";
  choices: string[];
  /** An empty field is saved as null. */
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

function formOf(schema: z.ZodType): Pick<SettingField, "kind" | "choices" | "nullable"> {
  const nullable = schema instanceof z.ZodNullable;
  const shape = z.toJSONSchema(nullable ? schema.unwrap() : schema, { io: "input" });
  return { kind: kindOf(shape), choices: (shape.enum ?? []).map(String), nullable };
}

/** Builds the form's fields from the schemas, so that a new setting appears in the console by itself. */
export function settingFields(
  chosen: Partial<Settings> = {},
  defaults: Settings = defaultsFor(chosen),
): SettingField[] {
  const current = { ...defaults, ...chosen };
  const { workload } = current;
  const warnings = settingWarnings(current);
  return Object.entries(SETTING_GROUPS).flatMap(([group, settings]) =>
    Object.entries<SettingDefinition<SettingValue>>(settings).map(([key, { schema, help, onlyFor }]) => {
      const hidden = (onlyFor ?? workload) !== workload && !(key in chosen);
      const applies = {
        default: defaults[key as SettingKey],
        varies: defaultVaries(key),
        chosen: key in chosen,
        hidden,
        main: MAIN.includes(key),
        warning: warnings[key as SettingKey] ?? null,
      };
      return { key, group, help: hidden ? "" : help, ...applies, ...formOf(schema) };
    }),
  );
}

/** The form of a pool other than `default`. A setting's default is what the pool would inherit, with secrets masked. */
export function poolFields(topLevel: Partial<Settings>, overrides: Partial<Settings>): SettingField[] {
  const inherited = Object.keys(overrides).map((key) => {
    const { [key as SettingKey]: _, ...others } = overrides;
    return [key, poolSettings(topLevel, others)[key as SettingKey]];
  });
  const defaults = maskedSettings({ ...poolSettings(topLevel, overrides), ...Object.fromEntries(inherited) });
  return settingFields(overrides, defaults)
    .filter(({ key }) => isPoolKey(key))
    .map((field) => ({
      ...field,
      varies: true,
      main: field.main || field.chosen || field.key === "priority",
    }));
}

export interface SettingChangeView {
  id: number;
  pool: string;
  key: string;
  before: SettingValue;
  after: SettingValue;
  actor: string;
  at: string;
}

/** Lists who changed what, newest first. Values are masked again, since older releases masked less. */
export async function settingChanges({ db, pool }: Core): Promise<SettingChangeView[]> {
  const rows = await db.settingChange.findMany({
    where: { pool },
    orderBy: { id: "desc" },
    take: CHANGES_SHOWN,
  });
  return rows.map(({ before, after, at, ...row }) => {
    const masked = (value: SettingValue): SettingValue =>
      maskedSettings({ [row.key]: value })[row.key] ?? null;
    return { ...row, before: masked(before), after: masked(after), at: at.toISOString() };
  });
}
