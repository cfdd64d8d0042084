import { randomUUID } from "node:crypto";
import { Problem } from "@/server/core/errors";
import { type Migration, readMigrations } from "./migrations";
import type { InSession, Session } from "./session";

export type AppliedMigration = Pick<Migration, "name" | "checksum">;

/** Prisma's own table, so that its tools accept a database that we migrated. */
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

/** Applies the missing migrations, one transaction each. Replicas that start together take turns. */
export async function migrate(inSession: InSession, migrations = readMigrations()): Promise<void> {
  let remaining = migrations.length;
  while (remaining > 0) {
    remaining = await inSession(async (session) => {
      await session.exec(`SELECT pg_advisory_xact_lock(hashtext('fleetwarden.migrate')); ${CREATE_HISTORY}`);
      const [next, ...rest] = missingMigrations(await appliedMigrations(session), migrations, "database");
      if (next) await applyMigration(session, next);
      return rest.length;
    });
  }
}

export async function appliedMigrations(session: Session): Promise<AppliedMigration[]> {
  const { rows } = await session.query<AppliedMigration>(`
    SELECT migration_name AS name, checksum FROM _prisma_migrations
    WHERE finished_at IS NOT NULL ORDER BY migration_name`);
  return rows;
}

/** Returns the migrations still to apply. Throws if an applied one is unknown to this release, or differs. */
export function missingMigrations(
  applied: AppliedMigration[],
  known: Migration[],
  subject: "database" | "backup",
): Migration[] {
  for (const { name, checksum } of applied) {
    const ours = known.find((migration) => migration.name === name);
    if (!ours) {
      const message = `This ${subject} is from a newer release of Fleetwarden (it has migration ${name}). Upgrade Fleetwarden first. Nothing was changed.`;
      throw new Problem(409, "newer_release", message);
    }
    if (ours.checksum !== checksum) {
      const message = `This ${subject} was made with a different version of migration ${name}. Use the release that made it. Nothing was changed.`;
      throw new Problem(409, "migration_changed", message);
    }
  }
  return known.filter(({ name }) => !applied.some((migration) => migration.name === name));
}

async function applyMigration(session: Session, migration: Migration): Promise<void> {
  await session.exec(migration.sql);
  await session.query(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
     VALUES ($1, $2, $3, now(), 1)`,
    [randomUUID(), migration.checksum, migration.name],
  );
}
