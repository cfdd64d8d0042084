import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/server/core/package";

export interface Migration {
  name: string;
  sql: string;
  /** SHA-256 of the SQL, as Prisma records it. */
  checksum: string;
}

export const PRISMA_FOLDER = join(PACKAGE_ROOT, "prisma");

/** This release's migrations, oldest first. */
export function readMigrations(): Migration[] {
  const folder = join(PRISMA_FOLDER, "migrations");
  return readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, "migration.sql")))
    .sort()
    .map((name) => {
      // Git on Windows may have changed the line ends, which must not change the checksum.
      const sql = readFileSync(join(folder, name, "migration.sql"), "utf8").replaceAll("\r\n", "\n");
      return { name, sql, checksum: createHash("sha256").update(sql).digest("hex") };
    });
}
