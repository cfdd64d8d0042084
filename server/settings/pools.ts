import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText, truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { withDefaults } from "./defaults";
import { inheritedChoices } from "./pool-keys";
import { type Choices, readChoices, type StoredPool } from "./read";
import type { Settings } from "./schema";

/** A queue and the machines that serve it. */
export interface Pool {
  name: string;
  /** When the fleet's caps bind, a higher one is served first. */
  priority: number;
  /** The operator has deleted it. It rents nothing, and goes with its last machine. */
  deleting: boolean;
  /** Every setting as it applies to this pool. Each cap is the lower of its own and the fleet's. */
  settings: Settings;
  /** What the operator has set for this pool itself. For `default`, that is the top-level choices. */
  overrides: Partial<Settings>;
}

/** The pool `default` always exists, and comes first. Its caps are those of the whole fleet. */
export type Pools = [Pool, ...Pool[]];

const CAPS = [
  "max_instances",
  "max_dollars_per_hour",
  "max_dollars_per_day",
  "max_dollars_per_month",
  "max_dollars_per_job",
] as const;

/** The settings of a pool that has these overrides. */
export function poolSettings(chosen: Partial<Settings>, overrides: Partial<Settings>): Settings {
  const fleet = withDefaults(chosen);
  const settings = withDefaults({ ...inheritedChoices(chosen, overrides), ...overrides });
  for (const cap of CAPS) {
    const limit = fleet[cap];
    if (limit !== null) settings[cap] = Math.min(settings[cap] ?? limit, limit);
  }
  return settings;
}

export function poolsFrom({ chosen, pools }: Choices): Pools {
  const withSettings = (pool: StoredPool, settings: Settings): Pool => ({
    ...pool,
    priority: settings.priority,
    settings,
  });
  return [
    withSettings({ name: DEFAULT_POOL, overrides: chosen, deleting: false }, withDefaults(chosen)),
    ...pools.map((pool) => withSettings(pool, poolSettings(chosen, pool.overrides))),
  ];
}

/** Every pool that has not gone yet: `default`, and then the others by name. */
export async function readPools(core: Pick<Core, "db" | "secrets">): Promise<Pools> {
  return poolsFrom(await readChoices(core));
}

/** Throws a 404 that lists the pools, if none has this name. */
export function poolNamed(pools: readonly Pool[], name: string): Pool {
  const pool = pools.find((each) => each.name === name);
  if (!pool) throw noSuchPool(name, pools);
  return pool;
}

export function noSuchPool(name: string, pools: readonly Pick<Pool, "name">[]): Problem {
  const names = truncate(pools.map((pool) => pool.name).join(", "), 300);
  const asked = truncate(plainText(name), 60);
  return new Problem(404, "no_such_pool", `There is no pool "${asked}". The pools are: ${names}.`);
}

/** Call it once a deleted pool's last machine has gone. Its history stays, and its secrets do not. */
export async function finishDeletion(tx: Core, name: string): Promise<void> {
  await tx.db.pool.updateMany({
    where: { name, deletingAt: { not: null }, deletedAt: null },
    data: { deletedAt: tx.clock.now(), overrides: {} },
  });
  tx.signals.changed();
}
