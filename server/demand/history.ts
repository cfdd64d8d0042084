import { after, DAY_MS, HOUR_MS, msSince, SECOND_MS } from "@/server/core/clock";
import { type Core, poolOf } from "@/server/db/core";
import { Prisma } from "@/server/db/types";
import { demandFlags } from "./flags";
import type { DemandStatus } from "./status";

const FINE = { seconds: 5, keptMs: 6 * HOUR_MS };
const MINUTES = { seconds: 60, keptMs: 35 * DAY_MS };
const HOURS = { seconds: 3_600, keptMs: 800 * DAY_MS };
const WIDTHS = [FINE, MINUTES, HOURS];

/** Bounds the rows that one chart adds up, whatever its range. */
const MAX_ROWS_READ = 4_500;

export interface FleetSample {
  runningInstances: number;
  startingInstances: number;
  dollarsPerHour: number;
}

/** Averages over one step. The queue's figures are null, not zero, for a step without a good reading. */
export interface DemandPoint extends FleetSample {
  at: Date;
  pending: number | null;
  pendingMax: number | null;
  running: number | null;
  aliveWorkers: number | null;
  /** The longest wait seen in the step. */
  oldestPendingSeconds: number | null;
  arrivals: number;
  /** The share of the step's ticks, from 0 to 1. */
  workersDeadShare: number;
  staleShare: number;
}

/** What one tick found in one pool. */
export interface PoolSample {
  pool: string;
  status: DemandStatus;
  fleet: FleetSample;
}

/** Adds one tick to the history of the core's pool. */
export function recordDemandSample(core: Core, status: DemandStatus, fleet: FleetSample): Promise<void> {
  return recordDemandSamples(core, [{ pool: poolOf(core), status, fleet }]);
}

/** Adds one tick to the history of each pool, in one query. */
export async function recordDemandSamples(core: Core, samples: readonly PoolSample[]): Promise<void> {
  const now = core.clock.now();
  const rows = samples.flatMap(({ pool, status, fleet }) => {
    const good = status.stale ? null : status.reading;
    const flags = demandFlags({ reading: good, stale: status.stale }, fleet.runningInstances);
    return WIDTHS.map(
      ({ seconds }) => Prisma.sql`(
        ${pool}::text, ${seconds}::int, ${floorTo(now, seconds)}::timestamptz, 1, ${good ? 1 : 0}::int,
        ${flags.workersDead ? 1 : 0}::int, ${good?.pending ?? 0}::float8, ${good ? good.running : 0}::float8,
        ${flags.aliveWorkers ?? 0}::float8, ${good?.pending ?? null}::float8,
        ${good?.oldestPendingSeconds ?? null}::float8, ${status.arrivals ?? 0}::float8,
        ${fleet.runningInstances}::float8, ${fleet.startingInstances}::float8, ${fleet.dollarsPerHour}::float8)`,
    );
  });
  await core.db.$executeRaw`
    INSERT INTO "DemandSample" AS s (pool, "widthSeconds", at, ticks, "goodTicks", "workersDeadTicks",
      "pendingSum", "runningSum", "aliveWorkersSum", "pendingMax", "oldestPendingSeconds", arrivals,
      "runningInstancesSum", "startingInstancesSum", "dollarsPerHourSum")
    VALUES ${Prisma.join(rows)}
    ON CONFLICT ("widthSeconds", at, pool) DO UPDATE SET
      ticks = s.ticks + 1,
      "goodTicks" = s."goodTicks" + excluded."goodTicks",
      "workersDeadTicks" = s."workersDeadTicks" + excluded."workersDeadTicks",
      "pendingSum" = s."pendingSum" + excluded."pendingSum",
      "runningSum" = s."runningSum" + excluded."runningSum",
      "aliveWorkersSum" = s."aliveWorkersSum" + excluded."aliveWorkersSum",
      "pendingMax" = greatest(s."pendingMax", excluded."pendingMax"),
      "oldestPendingSeconds" = greatest(s."oldestPendingSeconds", excluded."oldestPendingSeconds"),
      arrivals = s.arrivals + excluded.arrivals,
      "runningInstancesSum" = s."runningInstancesSum" + excluded."runningInstancesSum",
      "startingInstancesSum" = s."startingInstancesSum" + excluded."startingInstancesSum",
      "dollarsPerHourSum" = s."dollarsPerHourSum" + excluded."dollarsPerHourSum"`;
}

/**
 * The history from `from` until now in about `maxPoints` steps. A step in which no tick ran has no point. It is the
 * sum over all pools, unless the core names one. A pool whose queue could not be read marks the step as stale.
 */
export async function readDemandHistory(
  core: Core,
  from: Date,
  maxPoints = 240,
): Promise<{ stepSeconds: number; points: DemandPoint[] }> {
  const spanMs = Math.max(SECOND_MS, msSince(from, core.clock.now()));
  const spanSeconds = spanMs / SECOND_MS;
  const width =
    WIDTHS.find(({ seconds, keptMs }) => spanMs <= keptMs && spanSeconds / seconds <= MAX_ROWS_READ) ?? HOURS;
  const stepSeconds = Math.ceil(spanSeconds / maxPoints / width.seconds) * width.seconds;
  const points = await core.db.$queryRaw<DemandPoint[]>`
    SELECT at, sum(pending) AS pending, sum("pendingMax") AS "pendingMax", sum(running) AS running,
      sum("aliveWorkers") AS "aliveWorkers", max("oldestPendingSeconds") AS "oldestPendingSeconds",
      sum(arrivals) AS arrivals, max("workersDeadShare") AS "workersDeadShare", max("staleShare") AS "staleShare",
      sum("runningInstances") AS "runningInstances", sum("startingInstances") AS "startingInstances",
      sum("dollarsPerHour") AS "dollarsPerHour"
    FROM (
      SELECT date_bin(make_interval(secs => ${stepSeconds}::float8), at, 'epoch') AS at,
        sum("pendingSum") / nullif(sum("goodTicks"), 0) AS pending,
        max("pendingMax") AS "pendingMax",
        sum("runningSum") / nullif(sum("goodTicks") FILTER (WHERE "runningSum" IS NOT NULL), 0) AS running,
        sum("aliveWorkersSum") / nullif(sum("goodTicks"), 0) AS "aliveWorkers",
        max("oldestPendingSeconds") AS "oldestPendingSeconds",
        sum(arrivals) AS arrivals,
        sum("workersDeadTicks")::float8 / sum(ticks) AS "workersDeadShare",
        1 - sum("goodTicks")::float8 / sum(ticks) AS "staleShare",
        sum("runningInstancesSum") / sum(ticks) AS "runningInstances",
        sum("startingInstancesSum") / sum(ticks) AS "startingInstances",
        sum("dollarsPerHourSum") / sum(ticks) AS "dollarsPerHour"
      FROM "DemandSample"
      WHERE "widthSeconds" = ${width.seconds} AND at >= ${floorTo(from, stepSeconds)}
        AND pool = coalesce(${core.pool ?? null}::text, pool)
      GROUP BY 1, pool
    ) AS pools
    GROUP BY 1 ORDER BY 1`;
  return { stepSeconds, points };
}

/**
 * Jobs that arrived in each minute since `from`, as far back as minutes are kept. Those that were already waiting count
 * in the first minute. Empty minutes are left out.
 */
export async function recordedArrivals(core: Core, from: Date): Promise<{ at: Date; jobs: number }[]> {
  return core.db.$queryRaw<{ at: Date; jobs: number }[]>`
    SELECT at, jobs FROM (
      SELECT at, CASE WHEN at = min(at) OVER () THEN greatest(arrivals, "pendingMax") ELSE arrivals END AS jobs
      FROM "DemandSample"
      WHERE "widthSeconds" = ${MINUTES.seconds} AND at >= ${from} AND pool = ${poolOf(core)} AND "goodTicks" > 0
    ) AS minutes WHERE jobs > 0 ORDER BY at`;
}

/** Drops the finer rows as they age. The wider ones already hold their sums. */
export async function pruneDemandHistory(core: Core): Promise<void> {
  const now = core.clock.now();
  await core.db.demandSample.deleteMany({
    where: {
      OR: WIDTHS.map(({ seconds, keptMs }) => ({ widthSeconds: seconds, at: { lt: after(now, -keptMs) } })),
    },
  });
}

function floorTo(time: Date, seconds: number): Date {
  return after(time, -(time.getTime() % (seconds * SECOND_MS)));
}
