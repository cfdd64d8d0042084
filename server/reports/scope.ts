import { z } from "zod";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { plainText } from "@/server/core/text";
import { type Core, inPool } from "@/server/db/core";
import { type Instance, Prisma } from "@/server/db/types";
import { noSuchPool, ownPool, type Pool, type Pools, poolNamed, readPools } from "@/server/settings/pools";

// A report covers the whole fleet, unless its core has been narrowed to one pool.

const name = z.string().max(100).optional();

export const poolFilter = z.object({ pool: name.describe("Only this pool; the whole fleet if left out") });

/** For what belongs to one pool and cannot be added up, such as a ranking of offers. */
export const poolChoice = z.object({ pool: name.describe("The pool; `default` if left out") });

interface Asked {
  pool?: string | null;
}

/** The core, narrowed to the pool that a request names. A deleted pool counts, since its history is kept. */
export async function narrowed<T extends Core>(core: T, { pool }: Asked): Promise<T> {
  if (pool === undefined || pool === null) return core;
  const isKnown =
    pool === DEFAULT_POOL || (await core.db.pool.count({ where: { name: plainText(pool) } })) > 0;
  if (!isKnown || pool !== plainText(pool)) throw noSuchPool(pool, await readPools(core));
  return inPool(core, pool);
}

/** Like `narrowed`, for a request that acts, and so needs a pool that still exists. */
export async function inExistingPool<T extends Core>(core: T, { pool }: Asked): Promise<T> {
  if (pool === undefined || pool === null) return core;
  return inPool(core, poolNamed(await readPools(core), pool).name);
}

export async function hasSeveralPools({ db }: Core): Promise<boolean> {
  return (await db.pool.count({ where: { deletedAt: null } })) > 0;
}

export async function poolsInView(core: Core): Promise<Pools> {
  return core.pool === undefined ? readPools(core) : [await poolInView(core)];
}

/** The core's pool. One that has gone has no overrides left, so it shows the settings that it would inherit. */
export async function poolInView(core: Core): Promise<Pool> {
  return ownPool(core, await readPools(core));
}

/** An instance that we do not manage is in no pool, so only the whole fleet's view has it. */
export function instancesInView({ pool }: Pick<Core, "pool">, instances: Instance[]): Instance[] {
  return pool === undefined ? instances : instances.filter((each) => each.managed && each.pool === pool);
}

/** A condition for a query of a table that has a `pool` column. */
export function inView({ pool }: Pick<Core, "pool">): Prisma.Sql {
  return pool === undefined ? Prisma.sql`true` : Prisma.sql`pool = ${pool}`;
}

type PoolColumn = Record<string, (row: { pool: string | null }) => string | null>;

/** A table's last column. An installation that has never had a second pool goes without it. */
export async function poolColumn({ db }: Core): Promise<PoolColumn> {
  return (await db.pool.count()) > 0 ? { pool: (row) => row.pool } : {};
}
