import { z } from "zod";
import { DAY_MS, utcDay } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { InstanceState, Prisma } from "@/server/db/types";
import { toCsv } from "./csv";
import { inView, poolColumn } from "./scope";
import { ratio } from "./wire";

const MACHINES_SHOWN = 500;

export const monthSchema = z.string().regex(/^20\d\d-(0[1-9]|1[0-2])$/, "expected a month such as 2026-03");

const sumsSchema = z.object({
  working: z.number(),
  idle: z.number(),
  starting: z.number(),
  stopped: z.number().describe("The disks of stopped instances"),
  downloads: z.number().describe("Estimated from `worker_download_gb`"),
  dollars: z.number().describe("The five causes together"),
  jobs: z.number(),
});

const machineSchema = sumsSchema.extend({
  id: z.number(),
  pool: z.string(),
  vast_id: z.number().nullable(),
  host_id: z.number().nullable(),
  gpu_name: z.string().nullable(),
  state: z.enum(InstanceState),
  dud: z.boolean().describe("It was given up without ever becoming ready"),
  rental_type: z.enum(["on_demand", "bid"]),
  outbid: z.boolean(),
});

const tokensSchema = z.object({
  purpose: z.string(),
  calls: z.number(),
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
});

export const costsSchema = z.object({
  month: monthSchema,
  months: z.array(monthSchema).describe("From the present month back to the first with any cost"),
  total: sumsSchema.extend({ machines: z.number(), dollars_per_job: z.number().nullable() }),
  duds: z.object({ machines: z.number(), dollars: z.number() }).describe("Part of the total"),
  bids: z
    .object({
      machines: z.number(),
      dollars: z.number(),
      outbid: z.number().describe("How many of the machines were outbid"),
      saved_dollars: z.number().describe("Against the same hours on the same machines on demand"),
    })
    .describe("Part of the total"),
  days: z.array(sumsSchema.extend({ day: z.iso.date() })).describe("Each UTC day of the month so far"),
  machines: z.array(machineSchema).describe(`The ${MACHINES_SHOWN} dearest`),
  pools: z.array(sumsSchema.extend({ pool: z.string() })).describe("Deleted ones too, the dearest first"),
  tokens: z.array(tokensSchema).describe("One agent serves all pools, so these are always the whole fleet's"),
});

export type CostsReport = z.infer<typeof costsSchema>;
type Sums = z.infer<typeof sumsSchema>;
type Machine = z.infer<typeof machineSchema>;

const NOTHING: Sums = { working: 0, idle: 0, starting: 0, stopped: 0, downloads: 0, dollars: 0, jobs: 0 };

const SUMS = Prisma.sql`sum(working) AS working, sum(idle) AS idle, sum(starting) AS starting,
  sum(stopped) AS stopped, sum(downloads) AS downloads,
  sum(working + idle + starting + stopped + downloads) AS dollars, sum(jobs) AS jobs`;

const IS_DUD = Prisma.sql`coalesce("startOutcome" IN ('dud', 'excused'), false)`;

const TERMS = Prisma.sql`CASE WHEN "bidDollarsPerHour" IS NULL THEN 'on_demand' ELSE 'bid' END AS rental_type,
  "outbidAt" IS NOT NULL AS outbid`;

const SAVED_BY_BID = Prisma.sql`coalesce(
  sum((working + idle + starting) * ("onDemandDollarsPerHour" / nullif("dollarsPerHour", 0) - 1)), 0)`;

/** Days are stored as YYYY-MM-DD. */
function inMonth(month: string): Prisma.Sql {
  return Prisma.sql`day BETWEEN ${`${month}-01`} AND ${`${month}-31`}`;
}

/** The rows of the books that are in the month, and in the core's view. */
export function spendIn(core: Core, month: string): Prisma.Sql {
  return Prisma.sql`(SELECT * FROM "Spend" WHERE ${inMonth(month)} AND ${inView(core)}) AS spend`;
}

export function currentMonth(core: Core): string {
  return utcDay(core.clock.now()).slice(0, 7);
}

/** One UTC month of our own books. */
export async function costsReport(core: Core, month: string): Promise<CostsReport> {
  const days = await spendByDay(core, month);
  const total = { ...NOTHING };
  for (const day of days) for (const key of Object.keys(total) as (keyof Sums)[]) total[key] += day[key];

  // The counts are window functions, so they also cover the machines that the LIMIT leaves out.
  const machines = await core.db.$queryRaw<
    (Machine & { count: number; duds: number; dud_dollars: number })[]
  >`
    SELECT i.id, i.pool, "vastId" AS vast_id, "hostId" AS host_id, "gpuName" AS gpu_name, state::text, ${IS_DUD} AS dud,
      ${TERMS}, working, idle, starting, stopped, downloads, dollars, jobs, (count(*) OVER ())::int AS count,
      (count(*) FILTER (WHERE ${IS_DUD}) OVER ())::int AS duds,
      coalesce(sum(dollars) FILTER (WHERE ${IS_DUD}) OVER (), 0) AS dud_dollars
    FROM (SELECT "instanceId", ${SUMS} FROM ${spendIn(core, month)} GROUP BY 1) s
    JOIN "Instance" i ON i.id = "instanceId" ORDER BY dollars DESC, i.id LIMIT ${MACHINES_SHOWN}`;
  const pools = await core.db.$queryRaw<CostsReport["pools"]>`
    SELECT pool, ${SUMS} FROM ${spendIn(core, month)} GROUP BY 1 ORDER BY dollars DESC, pool`;
  const tokens = await core.db.$queryRaw<CostsReport["tokens"]>`
    SELECT purpose, sum(calls)::float8 AS calls, sum("promptTokens")::float8 AS prompt_tokens,
      sum("completionTokens")::float8 AS completion_tokens
    FROM "ModelUsage" WHERE ${inMonth(month)} GROUP BY 1 ORDER BY 1`;

  const { count = 0, duds = 0, dud_dollars = 0 } = machines[0] ?? {};
  return {
    month,
    months: await monthsOnRecord(core),
    total: { ...total, machines: count, dollars_per_job: ratio(total.dollars, total.jobs) },
    duds: { machines: duds, dollars: dud_dollars },
    bids: await bidsIn(core, month),
    days,
    machines: machines.map((row) => machineSchema.parse(row)),
    pools,
    tokens,
  };
}

async function bidsIn(core: Core, month: string): Promise<CostsReport["bids"]> {
  const [row] = await core.db.$queryRaw<CostsReport["bids"][]>`
    SELECT count(DISTINCT i.id)::int AS machines, ${SAVED_BY_BID} AS saved_dollars,
      coalesce(sum(working + idle + starting + stopped + downloads), 0) AS dollars,
      (count(DISTINCT i.id) FILTER (WHERE "outbidAt" IS NOT NULL))::int AS outbid
    FROM ${spendIn(core, month)} JOIN "Instance" i ON i.id = "instanceId" WHERE "bidDollarsPerHour" IS NOT NULL`;
  return costsSchema.shape.bids.parse(row);
}

type Line = Sums &
  Pick<Machine, "pool" | "vast_id" | "host_id" | "gpu_name" | "dud" | "rental_type" | "outbid"> & {
    day: string;
    label: string | null;
    saved: number;
  };

/** A row for each machine and day of the month, from which a spreadsheet can rebuild every figure. */
export async function costsCsv(core: Core, month: string): Promise<string> {
  const lines = await core.db.$queryRaw<Line[]>`
    SELECT day, i.pool, "vastId" AS vast_id, label, "hostId" AS host_id, "gpuName" AS gpu_name, ${IS_DUD} AS dud, ${SUMS},
      ${TERMS}, ${SAVED_BY_BID} AS saved
    FROM ${spendIn(core, month)} JOIN "Instance" i ON i.id = "instanceId"
    GROUP BY day, i.id ORDER BY day, i.id`;
  const rounded = (key: keyof Sums | "saved") => (line: Line) => Number(line[key].toFixed(6));
  return toCsv(lines, {
    day: (line) => new Date(line.day),
    vast_id: (line) => line.vast_id,
    label: (line) => line.label,
    host_id: (line) => line.host_id,
    gpu: (line) => line.gpu_name,
    dud: (line) => line.dud,
    working_dollars: rounded("working"),
    idle_dollars: rounded("idle"),
    starting_dollars: rounded("starting"),
    stopped_dollars: rounded("stopped"),
    download_dollars: rounded("downloads"),
    total_dollars: rounded("dollars"),
    jobs: rounded("jobs"),
    rental_type: (line) => line.rental_type,
    outbid: (line) => line.outbid,
    saved_by_bid_dollars: rounded("saved"),
    ...(await poolColumn(core)),
  });
}

async function spendByDay(core: Core, month: string): Promise<CostsReport["days"]> {
  const rows = await core.db.$queryRaw<CostsReport["days"]>`
    SELECT day, ${SUMS} FROM ${spendIn(core, month)} GROUP BY 1`;
  const today = utcDay(core.clock.now());
  return Array.from({ length: 31 }, (_, index) =>
    utcDay(new Date(Date.parse(`${month}-01`) + index * DAY_MS)),
  )
    .filter((day) => day.startsWith(month))
    .flatMap((day) => rows.find((row) => row.day === day) ?? (day <= today ? { ...NOTHING, day } : []));
}

async function monthsOnRecord(core: Core): Promise<string[]> {
  const [earliest] = await core.db.$queryRaw<{ day: string | null }[]>`
    SELECT least((SELECT min(day) FROM "Spend"), (SELECT min(day) FROM "ModelUsage")) AS day`;
  const now = core.clock.now();
  const first = earliest?.day?.slice(0, 7) ?? currentMonth(core);
  const months = [currentMonth(core)];
  while ((months.at(-1) ?? first) > first) {
    months.push(
      utcDay(new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - months.length))).slice(0, 7),
    );
  }
  return months;
}
