// Packs an empty embedded database, which a first start unpacks. Running initdb at that start instead would
// take seconds, and twice the memory that the server ever needs.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { create } from "tar";
import { ROOT } from "./lib/run.mjs";

// initdb writes the machine's time zone into the database's settings.
process.env.TZ = "UTC";
const folder = mkdtempSync(join(tmpdir(), "fleetwarden-blank-"));
try {
  await (await PGlite.create(folder)).close();
  mkdirSync(join(ROOT, "prisma/generated"), { recursive: true });
  await create({ file: join(ROOT, "prisma/generated/blank.tgz"), cwd: folder, gzip: true, portable: true }, [
    ".",
  ]);
} finally {
  rmSync(folder, { recursive: true });
}
