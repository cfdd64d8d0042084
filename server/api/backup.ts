import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Problem } from "@/server/core/errors";
import { writeBackup } from "@/server/setup/backup/backup";
import type { RawRoute } from "./types";

export const backupRoute: RawRoute = {
  method: "GET",
  path: "/api/backup",
  // A backup changes nothing, but it holds every secret in the database, so a read-only token is not enough.
  access: "write",
  summary: "A backup of the whole database, for `fleetwarden restore`",
  contentType: "application/gzip",
  async handle(_request, { ctx, database }) {
    if (ctx.config.rehearsal) {
      throw new Problem(
        409,
        "rehearsal",
        "This is a rehearsal, which starts afresh each time and has nothing to back up.",
      );
    }
    const folder = await mkdtemp(join(tmpdir(), "fleetwarden-backup-"));
    try {
      const path = join(folder, "backup");
      await writeBackup(ctx, database, path);
      // The file stays readable after its folder is deleted below, so no download leaves anything behind.
      const file = await open(path);
      const headers = {
        "content-type": "application/gzip",
        "content-length": String((await file.stat()).size),
        "content-disposition": 'attachment; filename="fleetwarden-backup.jsonl.gz"',
        "cache-control": "no-store",
      };
      return new Response(Readable.toWeb(file.createReadStream()) as ReadableStream, { headers });
    } finally {
      await rm(folder, { recursive: true });
    }
  },
};
