import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText, truncate } from "@/server/core/text";
import { type Core, poolOf } from "@/server/db/core";
import { withDefaults } from "./defaults";
import { poolSettings } from "./pool-keys";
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

/** The core's own pool. One that has gone reads as if it were still being deleted. */
export function ownPool(core: Pick<Core, "pool">, pools: Pools): Pool {
  const name = poolOf(core);
  const pool = pools.find((each) => each.name === name);
  return (
    pool ?? {
      name,
      priority: 0,
      deleting: true,
      settings: poolSettings(pools[0].overrides, {}),
      overrides: {},
    }
  );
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

/** Brings back a pool that had gone, as one that is being deleted, so that a late machine of its is released. */
export async function resumeDeletion({ db }: Pick<Core, "db">, name: string): Promise<void> {
  await db.pool.updateMany({ where: { name }, data: { deletedAt: null } });
}

/**
 * Call it once a deleted pool's last machine has gone. Its history stays, and its secrets do not. Returns false if the
 * operator has created the pool again.
 */
export async function finishDeletion(tx: Core, name: string): Promise<boolean> {
  const { count } = await tx.db.pool.updateMany({
    where: { name, deletingAt: { not: null }, deletedAt: null },
    data: { deletedAt: tx.clock.now(), overrides: {} },
  });
  tx.signals.changed();
  return count > 0;
}
