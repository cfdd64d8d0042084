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
  /** It is one of several, and has no image, machine or reading: `default`, when only named pools are used. */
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
    const isBare = pool.settings.worker_image === null && instances.length === 0 && status.reading === null;
    states.push({ ...pool, instances, status, plan: planOf(pool.name), unused: isBare && pools.length > 1 });
  }
  return states as PoolStates;
}

/** The pools whose queues add up to the fleet's. One that is being deleted serves no queue any more. */
export function servingPools(states: PoolStates): PoolStates {
  const [first = states[0], ...others] = states.filter(({ deleting, unused }) => !deleting && !unused);
  return [first, ...others];
}
