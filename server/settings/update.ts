import { isDeepStrictEqual } from "node:util";
import type { Actor } from "@/server/core/actor";
import type { QueueSources } from "@/server/core/config";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { noteChoice } from "./caps-in-pause";
import { type SettingsChange, withChange } from "./change";
import { checkChange } from "./check";
import { maskedSettings } from "./mask";
import { poolSettings } from "./pool-keys";
import { heirOf } from "./pool-queues";
import { type Pool, type Pools, poolsFrom } from "./pools";
import { type Choices, readChoices } from "./read";
import type { SettingKey, Settings } from "./schema";
import { noteSecrets } from "./secrets";

/**
 * Changes the top-level settings. A value is kept even when it equals its default, which may move later. The keys
 * in `unset` go back to following their defaults.
 */
export async function updateSettings(
  core: Core,
  patch: unknown,
  actor: Actor,
  unset: readonly SettingKey[] = [],
): Promise<Settings> {
  const [{ settings }] = await changeSettings(core, [{ set: patch ?? null, unset }], actor);
  return settings;
}

/** The pools before and after the changes. It stores nothing, and throws whatever `changeSettings` would. */
export async function previewChanges(
  core: Pick<Core, "db" | "secrets" | "config">,
  changes: readonly SettingsChange[],
): Promise<{ before: Pools; after: Pools }> {
  const choices = await readChoices(core);
  const before = poolsFrom(choices);
  const deleted = before.filter(
    ({ name, deleting }) =>
      !deleting && changes.some(({ pool, action }) => pool === name && action === "delete"),
  );
  let changed = changes.reduce(withChange, choices);
  for (const pool of deleted) changed = withQueuesIgnored(changed, pool, core.config.queueSources);
  const after = poolsFrom(changed);
  checkChange(before, after, core.config);
  return { before, after };
}

/** Keeps a deleted pool's queues from falling to another, which would rent for jobs that its workers may not do. */
function withQueuesIgnored(choices: Choices, deleted: Pool, sources: QueueSources): Choices {
  const heir = heirOf(deleted, poolsFrom(choices), sources);
  if (!heir) return choices;
  const ignored_queues = [...new Set([...heir.settings.ignored_queues, ...deleted.settings.queue_names])];
  return withChange(choices, { pool: heir.name, set: { ignored_queues } });
}

/**
 * Applies all of the changes or none, and records who changed what. They are checked as a whole, so two pools can
 * swap their queues in one step.
 */
export function changeSettings(core: Core, changes: readonly SettingsChange[], actor: Actor): Promise<Pools> {
  // The fleet lock is held, so no request is admitted against a cap that has just been lowered.
  return withFleetLock(core, async (tx) => {
    const { before, after } = await previewChanges(tx, changes);
    for (const pool of after) {
      const was = before.find(({ name }) => name === pool.name);
      const keys = changedKeys(was?.overrides ?? {}, pool.overrides);
      if (pool.name === DEFAULT_POOL) await storeTopLevel(tx, pool.overrides, keys);
      else if (keys.length > 0 || was?.deleting !== pool.deleting) await storePool(tx, pool, was, actor);
      const settings = was?.settings ?? poolSettings(before[0].overrides, {});
      for (const key of keys) {
        if (isDeepStrictEqual(settings[key], pool.settings[key])) continue;
        const values = { before: maskedSettings(settings)[key], after: maskedSettings(pool.settings)[key] };
        await record(tx, { pool: pool.name, key, ...values, actor });
      }
    }
    for (const { set } of changes) await noteChoice(tx, before[0].settings, (set ?? {}) as Partial<Settings>);
    noteSecrets(
      tx.secrets,
      after.map(({ overrides }) => overrides),
    );
    tx.signals.nudge("reconcile");
    tx.signals.nudge("agent");
    tx.signals.changed();
    return after;
  });
}

function changedKeys(before: Partial<Settings>, after: Partial<Settings>): SettingKey[] {
  const keys = Object.keys({ ...before, ...after }) as SettingKey[];
  return keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

async function storeTopLevel({ db }: Core, chosen: Partial<Settings>, keys: SettingKey[]): Promise<void> {
  for (const key of keys) {
    if (key in chosen) {
      await db.$executeRaw`
        INSERT INTO "Setting" (key, value) VALUES (${key}, ${JSON.stringify(chosen[key])}::text::jsonb)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
    } else await db.setting.deleteMany({ where: { key } });
  }
}

/** The history gives a pool's creation and its deletion under the key `pool`. */
async function storePool(tx: Core, pool: Pool, was: Pool | undefined, actor: Actor): Promise<void> {
  const { name, overrides, deleting } = pool;
  const now = tx.clock.now();
  const row = { overrides, deletingAt: deleting ? now : null, deletedAt: null };
  await tx.db.pool.upsert({ where: { name }, create: { name, createdAt: now, ...row }, update: row });
  if (was?.deleting === deleting) return;
  const [before, after] = deleting ? [name, null] : [null, name];
  await record(tx, { pool: name, key: "pool", before, after, actor });
}

async function record(
  tx: Core,
  {
    pool,
    key,
    before,
    after,
    actor,
  }: { pool: string; key: string; before: unknown; after: unknown; actor: Actor },
): Promise<void> {
  await tx.db.$executeRaw`
    INSERT INTO "SettingChange" (pool, key, before, after, actor, at)
    VALUES (${pool}, ${key}, ${JSON.stringify(before)}::text::jsonb, ${JSON.stringify(after)}::text::jsonb,
            ${actor}, ${tx.clock.now().toISOString()}::text::timestamptz)`;
}
