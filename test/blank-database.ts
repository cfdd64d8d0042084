import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PACKAGE_ROOT } from "@/server/core/package";

/** Installing another PGlite replaces node_modules, and this with it. */
const TEMPLATE = join(PACKAGE_ROOT, "node_modules/.cache/fleetwarden/blank");

/** Puts in `folder` what PostgreSQL's initdb would take seconds to make. It has no schema: the product migrates it. */
export async function copyBlankDatabase(folder: string): Promise<void> {
  if (!existsSync(TEMPLATE)) await makeTemplate();
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  cpSync(TEMPLATE, folder, { recursive: true });
}

async function makeTemplate(): Promise<void> {
  const draft = `${TEMPLATE}.${process.pid}`;
  mkdirSync(draft, { recursive: true });
  await (await PGlite.create(draft)).close();
  try {
    renameSync(draft, TEMPLATE);
  } catch (error) {
    // Another process may have been quicker.
    if (!existsSync(TEMPLATE)) throw error;
    rmSync(draft, { recursive: true });
  }
}
