import type { Scalar } from "yaml";
import { REDACTED } from "@/server/core/secrets";
import { SCRIPTS } from "@/server/settings/mask";
import { SETTINGS, type SettingKey } from "@/server/settings/schema";

/** A variable to fill in, or the doubled dollar sign that keeps one as it is. */
const VARIABLE = /\$\$\{|\$\{([^}\n]{0,200})\}/g;
const CURLY_QUOTED = /^[“”‘’„].*[“”‘’]$/s;

/** Their values are text however they look, so `PORT: 8080` needs no quotes, and `1.10` keeps its zero. */
const ALL_TEXT: string[] = [
  "worker_env",
  "worker_vars",
  "queue_names",
  "ignored_queues",
] satisfies SettingKey[];

/** The value that a file means at this path. Throws if it cannot be told. */
export function resolveScalar(
  { value, source, type }: Scalar,
  path: string[],
  variables: Record<string, string | undefined>,
  filled: Set<string>,
): unknown {
  const [key = "", ...inner] = path[0] === "pools" ? path.slice(2) : path;
  const isScript = SCRIPTS.some((script) => script === key);
  // YAML reads a blank as null, which would delete a secret for good. In a Compose file it passes a variable on.
  const mayBeSecret = isScript || key === "status_url" || (key === "worker_env" && inner.length > 0);
  if (mayBeSecret && value === null && source === "")
    throw new Error("it has no value. Leave the line out to keep what is stored, or write null to remove it");
  if (typeof value !== "string") return value !== null && ALL_TEXT.includes(key) ? source : value;
  if (type === "PLAIN" && CURLY_QUOTED.test(value))
    throw new Error("it is in curly quotes. Use straight ones");

  if (isScript && value.includes("\u00a0")) throw new Error("it has a no-break space. Type an ordinary one");
  const [, onlyName] = /^\$\{(\w+)\}$/.exec(value) ?? [];
  // An export hides a whole script in this way. Without the variable, the stored script stays.
  if (isScript && onlyName?.endsWith(key.toUpperCase()) && !variables[onlyName]) return REDACTED;

  const text = value.replace(VARIABLE, (_, name?: string) => {
    if (name === undefined) return "${";
    const literal = "To leave it for the machine's shell, write $${ in place of ${";
    if (!/^\w+$/.test(name)) throw new Error(`only a plain name is filled in between \${ and }. ${literal}`);
    const given = Object.hasOwn(variables, name) && variables[name];
    if (given) return filled.add(name) && given;
    const otherwise = key === "worker_env" ? "Leave the line out to keep a stored secret" : literal;
    throw new Error(`the variable ${name} is not set, or is empty. ${otherwise}`);
  });
  return onlyName && !ALL_TEXT.includes(key) && !(inner.length === 0 && takesText(key, text))
    ? typed(text)
    : text;
}

function takesText(key: string, text: string): boolean {
  return Object.hasOwn(SETTINGS, key) && SETTINGS[key as SettingKey].schema.safeParse(text).success;
}

function typed(text: string): unknown {
  return /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(text) ? JSON.parse(text) : text;
}
