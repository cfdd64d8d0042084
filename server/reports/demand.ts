import { z } from "zod";
import type { Core } from "@/server/db/core";
import { aliveWorkers, demandFlags } from "@/server/demand/flags";
import { liveInstances } from "@/server/instances/lookup";
import { targetMinutesOf } from "@/server/pools/wait-target";
import { type PoolState, type PoolStates, readPoolStates, servingPools } from "./pool-state";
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
  wait_target_minutes: z.number().describe("For several pools, the shortest"),
  queue: z.array(
    z.object({
      type: z.string(),
      pool: z.string(),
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

export function demandView({ name, status, instances, settings }: PoolState): DemandReport {
  const { reading } = status;
  const flags = demandFlags(status, instances.filter(({ state }) => state === "running").length);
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
      pool: name,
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

/** One pool's queue, or the total of several. */
export function demandAcross(states: PoolStates): DemandReport {
  const pools = servingPools(states);
  if (pools.length === 1) return demandView(pools[0]);
  const total = totalDemand(pools.map((pool) => ({ name: pool.name, demand: demandView(pool) })));
  // One worker may take the jobs of several pools, and is counted once.
  const ids = pools.flatMap(({ status }) => aliveWorkers(status.reading) ?? []).map(({ id }) => id);
  return {
    ...total,
    alive_workers: total.alive_workers && total.alive_workers - ids.length + new Set(ids).size,
  };
}

export async function demandReport(core: Core): Promise<DemandReport> {
  return demandAcross(await readPoolStates(core, await liveInstances(core)));
}

/** Adds up several pools' queues. A total is unknown as soon as one of its parts is. */
function totalDemand(pools: { name: string; demand: DemandReport }[]): DemandReport {
  const all = <T>(read: (demand: DemandReport) => T): T[] => pools.map(({ demand }) => read(demand));
  const times = all((each) => each.observed_at);
  const errors = pools.flatMap(({ name, demand }) => (demand.error ? `Pool ${name}: ${demand.error}` : []));
  const ages = all((each) => each.oldest_pending_seconds).filter((age) => age !== null);
  const soonest = (a: { in_seconds: number }, b: { in_seconds: number }): number =>
    a.in_seconds - b.in_seconds;
  return {
    pending: sum(all((each) => each.pending)),
    running: sum(all((each) => each.running)),
    alive_workers: sum(all((each) => each.alive_workers)),
    demand_queued: any(all((each) => each.demand_queued)),
    workers_dead: any(all((each) => each.workers_dead)),
    active: any(all((each) => each.active)),
    stale: all((each) => each.stale).includes(true),
    observed_at: times.includes(null) ? null : (times.sort()[0] ?? null),
    error: errors.join(" ") || null,
    oldest_pending_seconds: ages.length > 0 ? Math.max(...ages) : null,
    wait_target_minutes: Math.min(...all((each) => each.wait_target_minutes)),
    queue: all((each) => each.queue).flat(),
    pipeline: distinctStages(all((each) => each.pipeline).flat()),
    upcoming: all((each) => each.upcoming)
      .flat()
      .sort(soonest),
    deadlines: all((each) => each.deadlines)
      .flat()
      .sort(soonest),
    throughput: {
      completed_last_15m: sum(all((each) => each.throughput.completed_last_15m)),
      completed_last_hour: sum(all((each) => each.throughput.completed_last_hour)),
    },
  };
}

function sum(figures: (number | null)[]): number | null {
  return figures.reduce((total, figure) => (total === null || figure === null ? null : total + figure), 0);
}

function any(flags: (boolean | null)[]): boolean | null {
  if (flags.includes(true)) return true;
  return flags.includes(null) ? null : false;
}

/** Pools that share a source are each shown its whole pipeline, so a stage is counted once. */
function distinctStages(stages: DemandReport["pipeline"]): DemandReport["pipeline"] {
  return [...new Map(stages.map((row) => [`${row.pipeline} ${row.stage}`, row])).values()];
}
