import type { DemandStatus } from "./status";
import type { DemandReading, QueueWorker } from "./types";

/** All but `stale` describe the last good reading, and are null when there has been none. */
export interface DemandFlags {
  demandQueued: boolean | null;
  workersDead: boolean | null;
  /** Something finished in the last 15 minutes. This is only shown, and never used to decide. */
  active: boolean | null;
  stale: boolean;
  aliveWorkers: number | null;
}

export function demandFlags(
  { reading, stale }: Pick<DemandStatus, "reading" | "stale">,
  runningInstances: number,
): DemandFlags {
  if (!reading) return { demandQueued: null, workersDead: null, active: null, stale, aliveWorkers: null };
  const alive = aliveWorkers(reading);
  const demandQueued = reading.pending > 0;
  return {
    demandQueued,
    workersDead: demandQueued && (alive ? lacksTaker(reading, alive) : runningInstances === 0),
    active: reading.completedLast15m === null ? null : reading.completedLast15m > 0,
    stale,
    aliveWorkers: alive?.length ?? runningInstances,
  };
}

/** The alive workers that take any of the reading's jobs, if the source lists its workers. */
export function aliveWorkers(reading: DemandReading | null): QueueWorker[] | undefined {
  return reading?.workers?.filter((worker) => worker.alive && worker.jobTypes?.length !== 0);
}

/** Whether some type of job waits that none of these workers would take. */
function lacksTaker(reading: DemandReading, alive: QueueWorker[]): boolean {
  const open = alive.filter((worker) => !worker.cordoned);
  const waiting = reading.queue.filter((count) => count.pending > 0);
  // Left-over jobs of a kind that follows capacity must not make a fleet that serves the other work look dead.
  const own = waiting.filter((count) => !count.followsCapacity);
  const isTaken = (type: string): boolean => open.some((worker) => worker.jobTypes?.includes(type) ?? true);
  return open.length === 0 || (own.length > 0 ? own : waiting).some((count) => !isTaken(count.type));
}
