import type { Core } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import { liveInstances } from "@/server/instances/lookup";
import { matchWorkers } from "@/server/instances/matching";
import { type PoolState, readPoolStates } from "./pool-state";
import { hasSeveralPools } from "./scope";

export interface WorkerView {
  id: string;
  pool: string;
  name: string;
  alive: boolean;
  cordoned: boolean;
  jobs_held: number | null;
  completed_last_15m: number | null;
  failed_last_15m: number | null;
  /** Null for one of the operator's own machines. */
  vast_id: number | null;
}

/** The workers of each queue in view; null when no source lists any. */
export async function queueWorkers(core: Core): Promise<WorkerView[] | null> {
  const instances = await liveInstances(core);
  const isShared = await hasSeveralPools(core);
  const lists = (await readPoolStates(core, instances)).map((pool) => workersOf(pool, instances, isShared));
  return lists.some((list) => list !== null) ? lists.flatMap((list) => list ?? []) : null;
}

function workersOf(
  { name, status }: PoolState,
  instances: Instance[],
  isShared: boolean,
): WorkerView[] | null {
  // A queue that several pools share lists the workers of them all.
  const workers = status.reading?.workers?.filter(({ jobTypes }) => !isShared || jobTypes?.length !== 0);
  if (!workers) return null;

  const { byInstanceId } = matchWorkers(instances, workers);
  const vastIds = new Map(instances.map(({ id, vastId }) => [byInstanceId.get(id), vastId]));
  return workers.map((worker) => ({
    id: worker.id,
    pool: name,
    name: worker.name ?? worker.id,
    alive: worker.alive,
    cordoned: worker.cordoned,
    jobs_held: worker.jobsHeld,
    completed_last_15m: worker.completedLast15m,
    failed_last_15m: worker.failedLast15m,
    vast_id: vastIds.get(worker) ?? null,
  }));
}
