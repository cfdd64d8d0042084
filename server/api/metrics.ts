import { Counter, Gauge, Registry } from "prom-client";
import { agentHealth } from "@/server/agent/health";
import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { VERSION } from "@/server/core/package";
import { InstanceState, Severity } from "@/server/db/types";
import { listingError, type Overview, overviewReport } from "@/server/reports/overview";
import { readSettings } from "@/server/settings/read";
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
  isListingStale: boolean;
  agentState: string;
  openAlerts: { severity: Severity; _count: number }[];
  actions: { kind: string; status: string; _count: number }[];
  modelTokens: { promptTokens: number | null; completionTokens: number | null };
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
  demand_queued: { help: "1 while any job waits", read: (s) => s.demand.demand_queued },
  workers_dead: {
    help: "1 while jobs wait and no alive worker can take them",
    read: (s) => s.demand.workers_dead,
  },
  demand_stale: { help: "1 while the demand figures are from an older reading", read: (s) => s.demand.stale },
  demand_observed_timestamp_seconds: {
    help: "When demand was last read",
    read: (s) => seconds(s.demand.observed_at),
  },
  jobs_pending: { help: "Jobs that wait", read: (s) => s.demand.pending },
  jobs_running: { help: "Jobs that workers hold", read: (s) => s.demand.running },
  oldest_pending_seconds: {
    help: "How long the oldest job has waited",
    read: (s) => s.demand.oldest_pending_seconds,
  },
  workers_alive: { help: "Alive workers, your own included", read: (s) => s.demand.alive_workers },
  listing_stale: { help: "1 while vast.ai's instance list cannot be read", read: (s) => s.isListingStale },
  plan_timestamp_seconds: { help: "When the planner last ran", read: (s) => seconds(s.plan?.at) },
  instances_wanted: { help: "Machines that the planner wants", read: (s) => s.plan?.wanted_machines ?? null },
  instances: {
    help: "Managed instances, by state",
    read: ({ instances }) =>
      Object.values(InstanceState).flatMap((state): Series[] =>
        state === "gone" ? [] : [[{ state }, instances[state] ?? 0]],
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
  const settings = await readSettings(ctx);
  const openAlerts = await db.alert.groupBy({ by: ["severity"], where: { clearedAt: null }, _count: true });
  const actions = await db.action.groupBy({ by: ["kind", "status"], _count: true });
  const usage = await db.modelUsage.aggregate({ _sum: { promptTokens: true, completionTokens: true } });
  return {
    ...(await overviewReport(ctx)),
    ctx,
    isListingStale: (await listingError(ctx, settings)) !== null,
    agentState: (await agentHealth(ctx, settings)).state,
    openAlerts,
    actions,
    modelTokens: usage._sum,
  };
}

function register(registry: Registry, name: string, help: string, reading: Value | Series[]): void {
  const series = (Array.isArray(reading) ? reading : [[{}, reading] as Series]).filter(
    ([, value]) => value !== null,
  );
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
  async handle(_request, { ctx }) {
    const figures = await scrape(ctx);
    const registry = new Registry();
    for (const [name, { help, read }] of Object.entries(METRICS))
      register(registry, name, help, read(figures));
    return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
  },
};
