import { after, DAY_MS, utcDay } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { inView } from "./scope";
import { ratio } from "./wire";

const COST_PER_JOB_DAYS = 7;

export interface RecentSpend {
  pool: string;
  todayDollars: number;
  dollars: number;
  jobs: number;
}

/** The last week's dollars and jobs, with a row for each pool in view that spent anything. */
export function readRecentSpend(core: Core): Promise<RecentSpend[]> {
  const now = core.clock.now();
  const firstDay = utcDay(after(now, (1 - COST_PER_JOB_DAYS) * DAY_MS));
  return core.db.$queryRaw<RecentSpend[]>`
    SELECT pool, coalesce(sum(dollars) FILTER (WHERE day = ${utcDay(now)}), 0) AS "todayDollars",
      sum(dollars) AS dollars, sum(jobs) AS jobs
    FROM (SELECT pool, day, jobs, working + idle + starting + stopped + downloads AS dollars
          FROM "Spend" WHERE day >= ${firstDay} AND ${inView(core)}) AS week
    GROUP BY pool`;
}

export function spendFigures(rows: RecentSpend[]): { dollars_today: number; dollars_per_job: number | null } {
  const sum = (key: Exclude<keyof RecentSpend, "pool">): number =>
    rows.reduce((total, row) => total + row[key], 0);
  return {
    dollars_today: sum("todayDollars"),
    dollars_per_job: ratio(sum("dollars"), sum("jobs")),
  };
}
