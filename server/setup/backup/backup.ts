import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { VERSION } from "@/server/core/package";
import type { Core } from "@/server/db/core";
import type { Database } from "@/server/db/database";
import { appliedMigrations } from "@/server/db/migrate";
import type { Session } from "@/server/db/session";
import { columnTypes, quoted, sequenceValues, TABLES } from "./catalog";
import { FORMAT, type Header } from "./format";

const ROWS_PER_FETCH = 500;

/**
 * Writes a consistent snapshot to a file that only its owner can read, since it holds secrets. The embedded
 * database is blocked meanwhile, so this never writes to a network, which could be slow.
 */
export function writeBackup(core: Core, database: Pick<Database, "inSession">, path: string): Promise<void> {
  return database.inSession(async (session) => {
    await session.exec("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    const file = createWriteStream(path, { mode: 0o600, flush: true });
    await pipeline(backupText(core, session), createGzip({ level: 3 }), file);
  });
}

async function* backupText(core: Core, session: Session): AsyncGenerator<string> {
  const header: Header = {
    format: FORMAT,
    release: VERSION,
    mode: core.config.mode,
    installation: core.installation.tag,
    created_at: core.clock.now().toISOString(),
    migrations: await appliedMigrations(session),
    sequences: await sequenceValues(session),
  };
  yield `${JSON.stringify(header)}\n`;

  let rows = 0;
  for (const table of TABLES) {
    const columns = [...(await columnTypes(session, table)).keys()];
    yield `${JSON.stringify({ table, columns })}\n`;
    for await (const lines of rowLines(session, table, columns)) {
      rows += lines.length;
      yield `${lines.join("\n")}\n`;
    }
  }
  yield `${JSON.stringify({ end: true, rows })}\n`;
}

async function* rowLines(session: Session, table: string, columns: string[]): AsyncGenerator<string[]> {
  const values = columns.map((column) => `${quoted(column)}::text`).join(", ");
  await session.exec(
    `DECLARE backup NO SCROLL CURSOR FOR SELECT to_json(ARRAY[${values}])::text AS line FROM ${quoted(table)}`,
  );
  for (;;) {
    const { rows } = await session.query<{ line: string }>(`FETCH ${ROWS_PER_FETCH} FROM backup`);
    if (rows.length === 0) break;
    yield rows.map((row) => row.line);
  }
  await session.exec("CLOSE backup");
}
