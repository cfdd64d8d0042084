import { DAY_MS, HOUR_MS, utcDay } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { isStarting, ours } from "@/server/db/instance-state";
import type { Instance, Spend } from "@/server/db/types";
import { isHalted } from "@/server/providers/status";

export interface SpendSoFar {
  todayDollars: number;
  monthDollars: number;
}

/** What the instance may be billing per hour. A stopped bid can resume unasked, so it counts at its running price. */
export function hourlyCost(instance: Instance): number {
  const mayResume = instance.bidDollarsPerHour && instance.state !== "gone";
  return mayResume ? instance.dollarsPerHour : billedPerHour(instance);
}

/** The price drops to the disk's only once vast.ai shows it stopped. */
function billedPerHour(instance: Instance): number {
  if (instance.state === "gone") return 0;
  const diskOnly = isHalted(instance) && (instance.state === "stopped" || instance.state === "destroying");
  return diskOnly ? instance.diskDollarsPerHour : instance.dollarsPerHour;
}

export function fleetDollarsPerHour(instances: readonly Instance[]): number {
  const total = ours(instances).reduce((sum, instance) => sum + hourlyCost(instance), 0);
  // Round off floating-point noise, so that ten machines at $0.10 fit a cap of $1.
  return Math.round(total * 1e6) / 1e6;
}

export function dollarsOf(entry: Spend): number {
  return entry.working + entry.idle + entry.starting + entry.stopped + entry.downloads;
}

/** What has been spent so far by the whole fleet, deleted pools included, and by each pool. */
export interface Spending {
  fleet: SpendSoFar;
  of(pool: string): SpendSoFar;
}

export async function readSpending({ db, clock }: Pick<Core, "db" | "clock">): Promise<Spending> {
  const today = utcDay(clock.now());
  const rows = await db.$queryRaw<(SpendSoFar & { pool: string | null })[]>`
    SELECT pool, coalesce(sum(dollars) FILTER (WHERE day = ${today}), 0) AS "todayDollars",
           coalesce(sum(dollars), 0) AS "monthDollars"
    FROM (SELECT pool, day, working + idle + starting + stopped + downloads AS dollars
          FROM "Spend" WHERE day BETWEEN ${`${today.slice(0, 7)}-01`} AND ${today}) AS month
    GROUP BY ROLLUP (pool)`;
  const totals = new Map(rows.map(({ pool, ...spend }) => [pool, spend]));
  const of = (pool: string | null): SpendSoFar => totals.get(pool) ?? { todayDollars: 0, monthDollars: 0 };
  return { fleet: of(null), of };
}

/** What the whole fleet has spent. */
export async function readSpend(core: Pick<Core, "db" | "clock">): Promise<SpendSoFar> {
  return (await readSpending(core)).fleet;
}

function causeOf(instance: Instance): "working" | "idle" | "starting" | "stopped" {
  if (instance.state === "stopped") return "stopped";
  if (isStarting(instance) || instance.firstReadyAt === null) return "starting";
  const idle = instance.jobsHeld === 0 || instance.idleSeconds > 0 || instance.workerAlive === false;
  return idle ? "idle" : "working";
}

/**
 * What an instance has cost since it was last billed, an entry for each UTC day. Billing begins once vast.ai
 * has listed it, and reaches back to the rental.
 */
export function billChange(before: Instance, next: Instance, now: Date): Spend[] {
  if (!before.managed || next.listedAt === null) return [];
  const blank = {
    instanceId: before.id,
    pool: before.pool,
    working: 0,
    idle: 0,
    starting: 0,
    stopped: 0,
    downloads: 0,
    jobs: 0,
  };
  const today = { ...blank, day: utcDay(now), jobs: next.jobsCompleted - before.jobsCompleted };
  if (before.listedAt === null) today.downloads = next.downloadDollars;

  const entries = [today];
  // It may have resumed or been repriced at any time since it was last seen, so the caps assume the dearer rate.
  const dollarsPerHour = Math.max(billedPerHour(before), billedPerHour(next));
  // A machine that destroyed itself stopped billing then, not when we heard of it.
  const endMs = Math.min(now.getTime(), (next.goneAt ?? now).getTime());
  for (let fromMs = before.billedUntil.getTime(); fromMs < endMs; ) {
    const untilMs = Math.min(endMs, (Math.floor(fromMs / DAY_MS) + 1) * DAY_MS);
    const day = utcDay(new Date(fromMs));
    const entry = day === today.day ? today : { ...blank, day };
    entry[causeOf(before)] = (dollarsPerHour * (untilMs - fromMs)) / HOUR_MS;
    if (entry !== today) entries.push(entry);
    fromMs = untilMs;
  }
  return entries;
}
