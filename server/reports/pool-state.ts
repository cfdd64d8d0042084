import { DEFAULT_POOL } from "@/server/core/pool-name";
import { type Core, inPool } from "@/server/db/core";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { type DemandStatus, readDemand } from "@/server/demand/status";
import { planFact, type StoredPlan } from "@/server/pools/stored-plan";
import type { Pool } from "@/server/settings/pools";
import { poolsInView } from "./scope";

/** A pool, and what the latest tick found of it. */
export interface PoolState extends Pool {
  instances: Instance[];
  status: DemandStatus;
  plan: StoredPlan | null;
  /** True for the pool `default` when the work is all in other pools, so it has no image, machine or queue. */
  unused: boolean;
}

export type PoolStates = [PoolState, ...PoolState[]];

/** The state of each pool in view. `live` is every instance that is not gone. */
export async function readPoolStates(core: Core, live: Instance[]): Promise<PoolStates> {
  const pools = await poolsInView(core);
  const planOf = await planFact.readAll(core, pools);
  const states: PoolState[] = [];
  for (const pool of pools) {
    const instances = ours(live).filter((instance) => instance.pool === pool.name);
    const status = await readDemand(inPool(core, pool.name), pool.settings);
    const isBare = pool.settings.worker_image === null && instances.length === 0 && status.stale;
    const unused = isBare && pool.name === DEFAULT_POOL && pools.length > 1;
    states.push({ ...pool, instances, status, plan: planOf(pool.name), unused });
  }
  return states as PoolStates;
}

/** The pools whose queues add up to the fleet's. One that is being deleted serves no queue any more. */
export function servingPools(states: PoolStates): PoolStates {
  const [first = states[0], ...others] = states.filter(({ deleting, unused }) => !deleting && !unused);
  return [first, ...others];
}
