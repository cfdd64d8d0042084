import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/server/core/package";

const EXAMPLE = join(PACKAGE_ROOT, "examples/curio");
const MANUAL = join(PACKAGE_ROOT, "docs/curio.md");

/** The manual's own statements, which the tests run too. */
export function roleSql(): string {
  return /CREATE ROLE[^`]*/.exec(readFileSync(MANUAL, "utf8"))?.[0].trim() ?? "";
}

export function workerExample(): string {
  const dockerfile = readFileSync(join(EXAMPLE, "Dockerfile"), "utf8").trim();
  return `${dockerfile}\n\n# Its other files are in ${EXAMPLE}.\n# ${MANUAL} says how to build it, and which tunnels it needs.`;
}
