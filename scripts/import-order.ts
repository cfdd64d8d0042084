import { posix } from "node:path";

/** The parts of server/, from the top down. Each may import from itself and from those that follow it. */
export const ORDER = [
  "api",
  "jobs",
  "setup",
  "agent",
  "tools",
  "reports",
  "actions",
  "diagnosis",
  "pools",
  "instances",
  "health",
  "market",
  "money",
  "planner",
  "context",
  "demand",
  "ssh",
  "llm",
  "triggers",
  "alerts",
  "settings",
  "workloads",
  "providers",
  "db",
  "constraints",
  "core",
];

/** The files that choose the marketplace. No others may import from its folder. */
const CHOOSE_PROVIDER = ["cli/outside.ts", "server/providers/dialect.ts"];

/** Matches `from "…"`, `import "…"` and `import("…")` where the path is one of ours. */
const IMPORT = /\b(?:from\s+|import\s*\(?\s*)"((?:@|\.\.?)\/[^"]+)"/g;

/** What is wrong with the imports of one file. `file` is a path from the repository's root. */
export function importFaults(file: string, source: string): string[] {
  const part = partOf(file);
  if (part !== null && !ORDER.includes(part)) return [`${file}: give server/${part} a place in ORDER.`];
  return [...source.matchAll(IMPORT)].flatMap(([, path = ""]) => {
    const fault = faultOf(file, path);
    return fault ? `${file} imports ${path}: ${fault}.` : [];
  });
}

function faultOf(file: string, path: string): string | null {
  const isRelative = path.startsWith(".");
  const target = isRelative ? posix.join(posix.dirname(file), path) : posix.normalize(path.slice(2));
  const provider = /^server\/providers\/[^/]+\//.exec(target)?.[0];
  if (provider && !file.startsWith(provider) && !CHOOSE_PROVIDER.includes(file))
    return "a marketplace is reached through server/providers/types.ts";

  const [from, to] = [partOf(file), partOf(target)];
  // Biome's rules for the planner and the browser read only paths that begin with `@/`.
  if (isRelative && from !== to) return "import from another folder by its `@/` path";
  if (from === null) return null;
  if (to === null) return "server/ imports nothing from the other top folders";
  return ORDER.indexOf(to) < ORDER.indexOf(from) ? `${to} is above ${from}` : null;
}

/** Null outside server/. */
function partOf(path: string): string | null {
  return /^server\/([^/.]+)/.exec(path)?.[1] ?? null;
}
