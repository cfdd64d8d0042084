import { type Core, poolOf } from "@/server/db/core";
import { namedByOthers } from "@/server/settings/pool-queues";
import type { Pool } from "@/server/settings/pools";
import type { DemandSource, SourceShare } from "./types";

export interface Sources {
  /** The source of every pool without a queue of its own. Null until the operator configures one. */
  demand: DemandSource | null;
  /** The pools' own queues, by the name of the pool. */
  ownQueues?: ReadonlyMap<string, DemandSource>;
}

/** The source that the context's pool reads. */
export function demandOf(ctx: Sources & Pick<Core, "pool">): DemandSource | null {
  return ctx.ownQueues?.get(poolOf(ctx)) ?? ctx.demand;
}

/** Which part of its source a pool is to read. */
export function shareOf(
  { config }: Pick<Core, "config">,
  pool: Pool,
  pools: readonly Pool[],
  round?: object,
): SourceShare {
  const { queue_names, ignored_queues } = pool.settings;
  const takesTheRest = queue_names.length === 0;
  return {
    pool: pool.name,
    except: takesTheRest ? [...ignored_queues, ...namedByOthers(pool, pools, config.queueSources)] : [],
    round,
  };
}
