import { stopOrderFact } from "@/server/actions/stop-all";
import { voidPendingActions } from "@/server/actions/void";
import { msSince } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { counted } from "@/server/core/format";
import type { Core } from "@/server/db/core";
import { type Database, SERVING_LOCK } from "@/server/db/database";
import { voidLeases } from "@/server/db/lease";
import { readMigrations } from "@/server/db/migrations";
import { transaction } from "@/server/db/transaction";
import { letCapsOnlyAlert } from "@/server/settings/caps-in-pause";
import { updateSettings } from "@/server/settings/update";
import { type Header, readHeader } from "./format";
import { STAGE, stageBackup } from "./stage";

/** SQLSTATE for a lock that was not granted in time. */
const LOCK_NOT_AVAILABLE = "55P03";

/** Takes the lock that running servers share. It waits briefly, in case a server has only just stopped. */
const BE_ALONE = `DO $$ BEGIN
  SET LOCAL lock_timeout = '2s';
  PERFORM pg_advisory_xact_lock(${SERVING_LOCK});
END $$`;

/** Moving a table between schemas copies nothing, so the swap takes no time at any size. */
const SWAP = `DO $$ DECLARE name text; BEGIN
  EXECUTE (SELECT 'DROP TABLE ' || string_agg(format('public.%I', tablename), ', ')
    FROM pg_tables WHERE schemaname = '${STAGE}');
  FOR name IN SELECT typname FROM pg_type WHERE typtype = 'e' AND typnamespace = '${STAGE}'::regnamespace LOOP
    EXECUTE format('DROP TYPE public.%1$I; ALTER TYPE ${STAGE}.%1$I SET SCHEMA public', name);
  END LOOP;
  FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = '${STAGE}' LOOP
    EXECUTE format('ALTER TABLE ${STAGE}.%I SET SCHEMA public', name);
  END LOOP;
  DROP SCHEMA ${STAGE};
END $$`;

export interface RestoreOptions {
  /** Replace another installation even though it has machines rented. */
  force?: boolean;
  /** Called once the backup has loaded, while the present data is still in place. */
  beforeReplacing?: () => Promise<void>;
}

/**
 * Replaces the database's contents with a backup's, all or nothing. The backup may be out of date, so the
 * restored fleet is paused and none of its pending actions is carried out.
 */
export async function restoreBackup(
  core: Core,
  database: Pick<Database, "inSession">,
  path: string,
  { force = false, beforeReplacing }: RestoreOptions = {},
): Promise<Header> {
  const header = await readHeader(path);
  checkMode(core, header);
  if (!force) await checkNothingIsOrphaned(core, header);

  const ageMs = Math.max(0, msSince(new Date(header.created_at), core.clock.now()));
  await database.inSession(async (session) => {
    await session.exec(BE_ALONE).catch(refuseWhileServing);
    await stageBackup(session, { path, header, ageMs }, readMigrations());
  });
  await beforeReplacing?.();
  await transaction(core, replaceWithStaged);
  return header;
}

async function replaceWithStaged(tx: Core): Promise<void> {
  await tx.db.$executeRawUnsafe(BE_ALONE).catch(refuseWhileServing);
  const revoked = await tx.db.token.findMany({ where: { revokedAt: { not: null } } });
  const signedOut = await tx.db.endedSession.findMany();
  await tx.db.$executeRawUnsafe(SWAP);

  const restored = { ...tx, installation: await tx.db.installation.findFirstOrThrow() };
  await updateSettings(restored, { paused: true }, "operator");
  await letCapsOnlyAlert(restored);
  await voidPendingActions(restored);
  await voidLeases(restored);
  if (await stopOrderFact.read(restored)) await stopOrderFact.write(restored, null);
  await tx.db.endedSession.createMany({ data: signedOut, skipDuplicates: true });
  for (const { hash, revokedAt } of revoked) {
    await tx.db.token.updateMany({ where: { hash, revokedAt: null }, data: { revokedAt } });
  }
}

function checkMode(core: Core, { mode }: Header): void {
  if (mode === core.config.mode) return;
  const fix = mode === "live" ? "Set VAST_API_KEY" : "Add --sandbox";
  const message = `This is a ${mode} backup, and sandbox data never mixes with live data. ${fix} to restore it.`;
  throw new Problem(409, "wrong_mode", message);
}

/** Refuses to replace another installation that has machines rented, which would be left billing. */
async function checkNothingIsOrphaned(core: Core, header: Header): Promise<void> {
  if (header.installation === core.installation.tag) return;
  const rented = await core.db.instance.count({ where: { managed: true, state: { not: "gone" } } });
  if (rented === 0) return;
  const message = `This database belongs to another installation, which has ${counted(rented, "machine")} rented. Release them first, or add --force and adopt them afterwards.`;
  throw new Problem(409, "other_installation", message);
}

function refuseWhileServing(error: Error & { code?: string }): never {
  // Prisma has codes of its own, and quotes PostgreSQL's in the message.
  if (error.code !== LOCK_NOT_AVAILABLE && !error.message.includes(LOCK_NOT_AVAILABLE)) throw error;
  throw new Problem(
    409,
    "database_in_use",
    "Fleetwarden is running on this database. Stop every replica first.",
  );
}
