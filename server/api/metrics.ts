import { Counter, Gauge, Registry } from "prom-client";
import { agentHealth } from "@/server/agent/health";
import { alertsInView } from "@/server/alerts/list";
import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { VERSION } from "@/server/core/package";
import { InstanceState, Severity } from "@/server/db/types";
import { listingError, type Overview, overviewReport } from "@/server/reports/overview";
import type { PoolSummary } from "@/server/reports/pool-summary";
import { narrowed } from "@/server/reports/scope";
import { readPools } from "@/server/settings/pools";
import type { RawRoute } from "./types";

/** A null value is unknown, so its series is left out rather than reported as zero. */
type Value = number | boolean | null;

type Series = [labels: Record<string, string>, value: Value];

interface Metric {
  help: string;
  read(scrape: Scrape): Value | Series[];
}

interface Scrape extends Overview {
  ctx: Context;
  hasPools: boolean;
  isListingStale: boolean;
  agentState: string;
  openAlerts: { severity: Severity; _count: number }[];
  actions: { kind: string; status: string; _count: number }[];
  modelTokens: { promptTokens: number | null; completionTokens: number | null };
}

/** One series for a single pool, and one with a `pool` label for each of several. */
function byPool(read: (pool: PoolSummary) => Value | Series[]): Metric["read"] {
  return ({ pools, hasPools }) =>
    pools
      .filter(({ unused }) => !unused)
      .flatMap((pool) =>
        seriesOf(read(pool)).map(
          ([labels, value]): Series => [hasPools ? { pool: pool.name, ...labels } : labels, value],
        ),
      );
}

/** A figure that stands beside the fleet's own, so one pool has no need of it. */
function amongPools(read: (pool: PoolSummary) => Value): Metric["read"] {
  return (scrape) => (scrape.hasPools ? byPool(read)(scrape) : []);
}

function seriesOf(reading: Value | Series[]): Series[] {
  return Array.isArray(reading) ? reading : [[{}, reading]];
}

const seconds = (time: string | null | undefined): Value => (time ? Date.parse(time) / SECOND_MS : null);

/** The keys omit the `fleetwarden_` prefix. A name that ends in `_total` is a counter. */
export const METRICS: Record<string, Metric> = {
  info: {
    help: "Always 1, with the version, mode, runner and autonomy as labels",
    read: ({ ctx: { config }, autonomy }) => [
      [{ version: VERSION, mode: config.mode, runner: config.runner, autonomy }, 1],
    ],
  },
  paused: { help: "1 while new decisions are paused", read: (s) => s.paused },
  demand_queued: { help: "1 while any job waits", read: byPool((pool) => pool.demand.demand_queued) },
  workers_dead: {
    help: "1 while jobs wait and no alive worker can take them",
    read: byPool((pool) => pool.demand.workers_dead),
  },
  demand_stale: {
    help: "1 while the demand figures are from an older reading",
    read: byPool((pool) => pool.demand.stale),
  },
  demand_observed_timestamp_seconds: {
    help: "When demand was last read",
    read: byPool((pool) => seconds(pool.demand.observed_at)),
  },
  jobs_pending: { help: "Jobs that wait", read: byPool((pool) => pool.demand.pending) },
  jobs_running: { help: "Jobs that workers hold", read: byPool((pool) => pool.demand.running) },
  oldest_pending_seconds: {
    help: "How long the oldest job has waited",
    read: byPool((pool) => pool.demand.oldest_pending_seconds),
  },
  workers_alive: {
    help: "Alive workers, your own included",
    read: byPool((pool) => pool.demand.alive_workers),
  },
  listing_stale: { help: "1 while vast.ai's instance list cannot be read", read: (s) => s.isListingStale },
  plan_timestamp_seconds: {
    help: "When the planner last ran",
    read: byPool((pool) => seconds(pool.plan?.at)),
  },
  instances_wanted: {
    help: "Machines that the planner wants",
    read: byPool((pool) => pool.plan?.wanted_machines ?? null),
  },
  instances: {
    help: "Managed instances, by state",
    read: byPool(({ instances }) =>
      Object.values(InstanceState).flatMap((state): Series[] =>
        state === "gone" ? [] : [[{ state }, instances[state] ?? 0]],
      ),
    ),
  },
  instances_unmanaged: {
    help: "Instances on the account that are not managed",
    read: (s) => s.unmanaged_instances,
  },
  dollars_per_hour: {
    help: "What the fleet may be billing, as the caps count it",
    read: (s) => s.dollars_per_hour,
  },
  max_dollars_per_hour: { help: "The hourly cap", read: (s) => s.max_dollars_per_hour },
  dollars_today: { help: "Spent since midnight UTC", read: (s) => s.dollars_today },
  dollars_per_job: {
    help: "Spending over jobs finished, in the last 7 UTC days",
    read: (s) => s.dollars_per_job,
  },
  pool_dollars_per_hour: {
    help: "What each pool may be billing",
    read: amongPools((pool) => pool.dollars_per_hour),
  },
  pool_dollars_today: {
    help: "What each pool has spent since midnight UTC",
    read: amongPools((pool) => pool.dollars_today),
  },
  pool_held_back: {
    help: "1 while the shared caps give a pool fewer machines than it wants",
    read: amongPools((pool) => pool.held_back !== null),
  },
  credit_dollars: { help: "Credit left at vast.ai", read: (s) => s.credit_dollars },
  approvals_waiting: { help: "Requests that wait for approval", read: (s) => s.approvals.length },
  alerts_open: {
    help: "Alerts that have not cleared, by severity",
    read: ({ openAlerts }) =>
      Object.values(Severity).map((severity) => [
        { severity },
        openAlerts.find((row) => row.severity === severity)?._count ?? 0,
      ]),
  },
  actions: {
    help: "Rows of the ledger, by kind and status",
    read: ({ actions }) => actions.map(({ kind, status, _count }) => [{ kind, status }, _count]),
  },
  agent_state: {
    help: "1 for the agent's state: off, ok, failing or silent",
    read: ({ agentState }) =>
      ["off", "ok", "failing", "silent"].map((state) => [{ state }, state === agentState]),
  },
  model_tokens_total: {
    help: "Tokens sent to the model and received from it",
    read: ({ modelTokens }) => [
      [{ direction: "prompt" }, modelTokens.promptTokens ?? 0],
      [{ direction: "completion" }, modelTokens.completionTokens ?? 0],
    ],
  },
  resident_memory_bytes: { help: "This process's memory", read: () => process.memoryUsage.rss() },
};

/** Read from the database, so that every replica gives the same figures. */
async function scrape(ctx: Context): Promise<Scrape> {
  const { db } = ctx;
  const [{ settings }, ...otherPools] = await readPools(ctx);
  const openAlerts = await db.alert.groupBy({
    by: ["severity"],
    where: { clearedAt: null, ...alertsInView(ctx) },
    _count: true,
  });
  const actions = await db.action.groupBy({
    by: ["kind", "status"],
    where: { pool: ctx.pool },
    _count: true,
  });
  const usage = await db.modelUsage.aggregate({ _sum: { promptTokens: true, completionTokens: true } });
  return {
    ...(await overviewReport(ctx)),
    ctx,
    hasPools: otherPools.length > 0,
    isListingStale: (await listingError(ctx, settings)) !== null,
    agentState: (await agentHealth(ctx, settings)).state,
    openAlerts,
    actions,
    modelTokens: usage._sum,
  };
}

function register(registry: Registry, name: string, help: string, reading: Value | Series[]): void {
  const series = seriesOf(reading).filter(([, value]) => value !== null);
  if (!series[0]) return;
  const options = {
    name: `fleetwarden_${name}`,
    help,
    labelNames: Object.keys(series[0][0]),
    registers: [registry],
  };
  const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
  for (const [labels, value] of series) metric.inc(labels, Number(value));
}

export const metricsRoute: RawRoute = {
  method: "GET",
  path: "/metrics",
  access: "read",
  summary: "The fleet's figures, for Prometheus",
  contentType: "text/plain",
  async handle(request, { ctx }) {
    const figures = await scrape(
      await narrowed(ctx, { pool: new URL(request.url).searchParams.get("pool") }),
    );
    const registry = new Registry();
    for (const [name, { help, read }] of Object.entries(METRICS))
      register(registry, name, help, read(figures));
    return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
  },
};
