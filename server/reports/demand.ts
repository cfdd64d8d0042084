import { z } from "zod";
import type { Core } from "@/server/db/core";
import { NOT_GONE } from "@/server/db/instance-state";
import { demandFlags } from "@/server/demand/flags";
import { type DemandStatus, readDemand } from "@/server/demand/status";
import { matchWorkers } from "@/server/instances/matching";
import { targetMinutesOf } from "@/server/pools/wait-target";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { iso, timeSchema } from "./wire";

const count = z.number().nullable();
const flag = z.boolean().nullable();
const jobsIn = z.array(z.object({ in_seconds: z.number(), jobs: z.number() }));

export const demandSchema = z.object({
  pending: count,
  running: count,
  alive_workers: count,
  demand_queued: flag.describe("Any job waits"),
  workers_dead: flag.describe("Jobs wait, and no alive worker can take them"),
  active: flag.describe("Something finished in the last 15 minutes"),
  stale: z.boolean().describe("The latest reading failed or is old; the rest is then the last good one"),
  observed_at: timeSchema.nullable(),
  error: z.string().nullable(),
  oldest_pending_seconds: count,
  wait_target_minutes: z.number(),
  queue: z.array(
    z.object({
      type: z.string(),
      pending: z.number(),
      running: count,
      oldest_pending_seconds: count,
      completed_last_15m: count,
      wait_target_minutes: count.describe("Null for work that follows capacity"),
    }),
  ),
  pipeline: z.array(z.object({ pipeline: z.string(), stage: z.string(), jobs: z.number() })),
  upcoming: jobsIn,
  deadlines: jobsIn,
  throughput: z.object({ completed_last_15m: count, completed_last_hour: count }),
});

export type DemandReport = z.infer<typeof demandSchema>;

function timed(entries: { inSeconds: number; jobs: number }[] = []): DemandReport["upcoming"] {
  return entries.map(({ inSeconds, jobs }) => ({ in_seconds: inSeconds, jobs }));
}

export function demandView(
  status: DemandStatus,
  runningInstances: number,
  settings: Pick<Settings, "wait_target_minutes" | "wait_target_minutes_by_type">,
): DemandReport {
  const { reading } = status;
  const flags = demandFlags(status, runningInstances);
  return {
    pending: reading?.pending ?? null,
    running: reading?.running ?? null,
    alive_workers: flags.aliveWorkers,
    demand_queued: flags.demandQueued,
    workers_dead: flags.workersDead,
    active: flags.active,
    stale: status.stale,
    observed_at: iso(status.observedAt),
    error: status.error,
    oldest_pending_seconds: reading?.oldestPendingSeconds ?? null,
    wait_target_minutes: settings.wait_target_minutes,
    queue: (reading?.queue ?? []).map((row) => ({
      type: row.type,
      pending: row.pending,
      running: row.running,
      oldest_pending_seconds: row.oldestPendingSeconds,
      completed_last_15m: row.completedLast15m,
      wait_target_minutes: row.followsCapacity ? null : targetMinutesOf(row.type, settings),
    })),
    pipeline: reading?.pipeline ?? [],
    upcoming: timed(reading?.upcoming),
    deadlines: timed(reading?.deadlines),
    throughput: {
      completed_last_15m: reading?.completedLast15m ?? null,
      completed_last_hour: reading?.completedLastHour ?? null,
    },
  };
}

export async function demandReport(core: Core): Promise<DemandReport> {
  const settings = await readSettings(core);
  const running = await core.db.instance.count({ where: { managed: true, state: "running" } });
  return demandView(await readDemand(core, settings), running, settings);
}

export interface WorkerView {
  id: string;
  name: string;
  alive: boolean;
  cordoned: boolean;
  jobs_held: number | null;
  completed_last_15m: number | null;
  failed_last_15m: number | null;
  /** Null for one of the operator's own machines. */
  vast_id: number | null;
}

/** The queue's workers; null when the source lists none. */
export async function queueWorkers(core: Core): Promise<WorkerView[] | null> {
  const workers = (await readDemand(core, await readSettings(core))).reading?.workers;
  if (!workers) return null;

  const instances = await core.db.instance.findMany({
    where: { state: NOT_GONE },
    select: { id: true, vastId: true, label: true, pinnedWorkerId: true },
  });
  const { byInstanceId } = matchWorkers(instances, workers);
  const vastIds = new Map(instances.map(({ id, vastId }) => [byInstanceId.get(id), vastId]));
  return workers.map((worker) => ({
    id: worker.id,
    name: worker.name ?? worker.id,
    alive: worker.alive,
    cordoned: worker.cordoned,
    jobs_held: worker.jobsHeld,
    completed_last_15m: worker.completedLast15m,
    failed_last_15m: worker.failedLast15m,
    vast_id: vastIds.get(worker) ?? null,
  }));
}
