import { stringify } from "yaml";
import { REDACTED } from "@/server/core/secrets";
import { isMap } from "@/server/settings/file/content";
import { isMasked, SCRIPTS } from "@/server/settings/mask";
import { VARIABLES } from "../environment/variables";
import { formatJson } from "../output";

/** Filled from the variable of its own name, a worker's secret would get this computer's value. */
const IN_USE_HERE = new RegExp(
  `^(?:${Object.keys(VARIABLES).join("|")}|QUEUE_URL_.*|PATH|HOME|USER|SHELL|LANG|TZ|PWD|TERM|LD_.*)$`,
);

/** The text of a settings file, with a variable in place of each masked secret. */
export function formatSettingsFile(
  content: Record<string, unknown>,
  { json }: { json?: boolean } = {},
): string {
  const taken = new Set<string>();

  function variableFor(words: string[]): string {
    const plain = words.join("_").replace(/\W/g, "_").toUpperCase();
    let name = IN_USE_HERE.test(plain) ? `WORKER_${plain}` : plain;
    while (taken.has(name)) name = `OTHER_${name}`;
    taken.add(name);
    return `\${${name}}`;
  }

  function written(value: unknown, path: string[]): unknown {
    if (Array.isArray(value)) return value.map((item) => written(item, path));
    if (isMap(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, written(item, [...path, key])]),
      );
    if (typeof value !== "string") return value;
    const pool = path[0] === "pools" ? path.slice(1, 2) : [];
    const [key = "", name = key] = path.slice(pool.length * 2);
    const isSecret: boolean = isMasked(key, value) || (key === "worker_env" && value === REDACTED);
    return isSecret ? variableFor([...pool, name]) : value.replaceAll("${", () => "$${");
  }

  const file = written(content, []);
  if (json) return `${formatJson(file)}\n`;
  return stringify(file, { lineWidth: 0 });
}

/** A line that says which scripts the file leaves out, and how to get them. Empty if it leaves out none. */
export function hiddenScriptsNote(content: Record<string, unknown>): string {
  const sections = [content, ...Object.values(content.pools ?? {})];
  const hidden = SCRIPTS.filter((key) => sections.some((section) => isMasked(key, section[key])));
  if (hidden.length === 0) return "";
  return `\nA variable stands in for each script that may hold a secret (${hidden.join(", ")}). Add --scripts to write them out.`;
}
