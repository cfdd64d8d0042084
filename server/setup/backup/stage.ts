import { HOUR_MS, SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { missingMigrations } from "@/server/db/migrate";
import type { Migration } from "@/server/db/migrations";
import type { Session } from "@/server/db/session";
import { columnTypes, quoted, sequenceValues } from "./catalog";
import { type Batch, type Header, readBatches } from "./format";

/** Where a backup is loaded and migrated, while the present data stays untouched beside it. */
export const STAGE = "fleetwarden_restore";

/**
 * Builds the schema as the backup knew it, loads the rows, and applies the migrations that came later. Each
 * sequence then stands well beyond both the backup's and the present database's.
 */
export async function stageBackup(
  session: Session,
  { path, header, ageMs }: { path: string; header: Header; ageMs: number },
  migrations: Migration[],
): Promise<void> {
  const later = missingMigrations(header.migrations, migrations, "backup");
  const present = await sequenceValues(session);
  await session.exec(
    `DROP SCHEMA IF EXISTS ${STAGE} CASCADE; CREATE SCHEMA ${STAGE}; SET LOCAL search_path = ${STAGE}`,
  );
  for (const migration of migrations) if (!later.includes(migration)) await session.exec(migration.sql);

  await withoutForeignKeys(session, async () => {
    for await (const batch of readBatches(path)) await insert(session, batch);
  });
  for (const name of Object.keys(await sequenceValues(session))) {
    const lastId = Math.max(header.sequences[name] ?? 0, present[name] ?? 0) + idLeap(name, ageMs);
    await session.query("SELECT setval($1::text::regclass, $2)", [quoted(name), lastId]);
  }
  for (const migration of later) await session.exec(migration.sql);
}

/** How many ids to skip, so that none issued since the backup is issued again. */
function idLeap(sequence: string, ageMs: number): number {
  // A worker image may derive a port number from the runner id, so runner ids must stay small.
  if (sequence === "Registration_id_seq") return Math.min(10_000, 500 + Math.ceil((30 * ageMs) / HOUR_MS));
  return 10_000 + Math.ceil(ageMs / SECOND_MS);
}

/** Drops the foreign keys while tables load in any order. Adding them back checks every row. */
async function withoutForeignKeys(session: Session, load: () => Promise<void>): Promise<void> {
  const { rows: keys } = await session.query<{ remove: string; add: string }>(`
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS remove,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
    FROM pg_constraint WHERE contype = 'f' AND connamespace = '${STAGE}'::regnamespace`);
  for (const { remove } of keys) await session.exec(remove);
  await load();
  for (const { add } of keys) await session.exec(add);
}

async function insert(session: Session, { table, columns, rows }: Batch): Promise<void> {
  const types = await columnTypes(session, table);
  const values = columns.map((column, index) => {
    const type = types.get(column);
    if (type) return `(cells->>${index})::${type}`;
    throw new Problem(
      400,
      "invalid_backup",
      `The backup has a column that its schema lacks: ${table}.${column}.`,
    );
  });
  await session.query(
    `INSERT INTO ${quoted(table)} (${columns.map(quoted).join(", ")})
     SELECT ${values.join(", ")} FROM jsonb_array_elements($1::text::jsonb) AS cells`,
    [`[${rows.join(",")}]`],
  );
}
