import type { Session } from "@/server/db/session";
import { Prisma } from "@/server/db/types";

/** Fleetwarden's own tables. Other tables in the same schema are not backed up. */
export const TABLES: string[] = Object.values(Prisma.ModelName);

export function quoted(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

/** A table's columns in order, each with its SQL type. Empty if the current schema has no such table. */
export async function columnTypes(session: Session, table: string): Promise<Map<string, string>> {
  const { rows } = await session.query<{ name: string; type: string }>(
    `SELECT attname AS name, format_type(atttypid, atttypmod) AS type
     FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
     WHERE relnamespace = current_schema()::regnamespace AND relname = $1 AND attnum > 0 AND NOT attisdropped
     ORDER BY attnum`,
    [table],
  );
  return new Map(rows.map(({ name, type }) => [name, type]));
}

/** The last id given by each sequence of the current schema. */
export async function sequenceValues(session: Session): Promise<Record<string, number>> {
  const { rows } = await session.query<{ name: string }>(
    "SELECT sequencename AS name FROM pg_sequences WHERE schemaname = current_schema()",
  );
  const values: Record<string, number> = {};
  for (const { name } of rows) {
    // Not `pg_sequences.last_value`, which is null for a sequence that was moved and has not been used since.
    const last = await session.query<{ id: number }>(
      `SELECT (last_value - (NOT is_called)::int)::float8 AS id FROM ${quoted(name)}`,
    );
    values[name] = last.rows[0]?.id ?? 0;
  }
  return values;
}
