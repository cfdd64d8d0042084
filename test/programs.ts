import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe } from "vitest";

/** The first program of this name on the PATH. */
export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** Skips the suite with a message if a program is missing, or fails under FLEETWARDEN_REQUIRE_SERVICES. */
export function describeWith(needs: string, installed: unknown, name: string, suite: () => void): void {
  const skip = !installed && !process.env.FLEETWARDEN_REQUIRE_SERVICES;
  if (skip) process.stderr.write(`Skipping "${name}": it needs ${needs}.\n`);
  describe.skipIf(skip)(name, suite);
}
