import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { decodeFile } from "@/server/core/encoding";
import { readEnvironmentFile } from "../environment/file";

const ENV_FILE = ".env";

export interface PlannedFile {
  path: string;
  /** What would become of the file that is there. Null if there is none. */
  overwrites: string | null;
  write(): void;
}

/** Null if the file already holds this text. */
export function planSettingsFile(path: string, text: string): PlannedFile | null {
  const exists = existsSync(path);
  if (exists && readFileSync(path, "utf8") === text) return null;
  return { path, overwrites: exists ? "would be replaced" : null, write: () => writeFileSync(path, text) };
}

/** Sets these variables, and unsets the undefined ones. No line is lost: one that is replaced becomes a comment. */
export function planEnvironmentFile(wanted: Record<string, string | undefined>): PlannedFile | null {
  const stored = readEnvironmentFile(ENV_FILE);
  const names = Object.keys(wanted).filter((name) => (stored[name] || undefined) !== wanted[name]);
  if (names.length === 0) return null;
  const exists = existsSync(ENV_FILE);
  const before = exists
    ? decodeFile(readFileSync(ENV_FILE))
        .replace(/\r\n?/g, "\n")
        .replace(/(?<=[^\n])$/, "\n")
    : "";
  const replaced = new RegExp(`^(?=[ \\t]*(?:export\\s+)?(?:${names.join("|")})\\b)`, "gm");
  const added = names.flatMap((name) => (wanted[name] ? `${name}=${quoted(wanted[name])}\n` : []));
  return {
    path: ENV_FILE,
    overwrites: exists ? `would change in ${names.join(", ")}` : null,
    write() {
      if (exists) chmodSync(ENV_FILE, 0o600);
      writeFileSync(ENV_FILE, before.replace(replaced, "# ") + added.join(""), { mode: 0o600 });
    },
  };
}

function quoted(value: string): string {
  if (/^[\w.,:/@%+=-]+$/.test(value)) return value;
  return value.includes("'") ? `"${value}"` : `'${value}'`;
}
