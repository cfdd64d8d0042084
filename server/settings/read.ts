import { DEFAULT_POOL } from "@/server/core/pool-name";
import { type Core, poolOf } from "@/server/db/core";
import { withDefaults } from "./defaults";
import { isPoolKey, poolSettings } from "./pool-keys";
import { SETTINGS, type Settings } from "./schema";
import { noteSecrets } from "./secrets";

/** A pool other than `default`, as it is stored. */
export interface StoredPool {
  name: string;
  overrides: Partial<Settings>;
  deleting: boolean;
}

/** All that the operator has set: at the top level, and for each further pool. */
export interface Choices {
  chosen: Partial<Settings>;
  pools: StoredPool[];
}

/** Reads afresh each time, so that a change takes effect at once on every replica. */
export async function readChoices({ db, secrets }: Pick<Core, "db" | "secrets">): Promise<Choices> {
  // One statement sees one moment, so a change to several pools is never read half made.
  const rows = await db.$queryRaw<{ name: string; json: string; deleting: boolean | null }[]>`
    SELECT key AS name, value::text AS json, NULL::boolean AS deleting FROM "Setting"
    UNION ALL
    SELECT name, overrides::text, "deletingAt" IS NOT NULL FROM "Pool" WHERE "deletedAt" IS NULL`;
  const chosen: Record<string, unknown> = {};
  const pools: StoredPool[] = [];
  for (const { name, json, deleting } of rows) {
    if (deleting !== null) {
      const known = Object.entries(JSON.parse(json)).filter(([key]) => isPoolKey(key));
      pools.push({ name, overrides: Object.fromEntries(known), deleting });
    } else if (Object.hasOwn(SETTINGS, name)) chosen[name] = JSON.parse(json);
  }
  noteSecrets(secrets, [chosen, ...pools.sort(byName).map(({ overrides }) => overrides)]);
  return { chosen, pools };
}

export function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}

/** The top-level settings that the operator has set. The others follow their defaults. */
export async function readChosen(core: Pick<Core, "db" | "secrets">): Promise<Partial<Settings>> {
  return (await readChoices(core)).chosen;
}

/** The settings as they apply to the core's pool. For the pool `default`, those are the top-level ones. */
export async function readSettings(core: Pick<Core, "db" | "secrets" | "pool">): Promise<Settings> {
  const { chosen, pools } = await readChoices(core);
  if (poolOf(core) === DEFAULT_POOL) return withDefaults(chosen);
  return poolSettings(chosen, pools.find(({ name }) => name === core.pool)?.overrides ?? {});
}
