import { z } from "zod";
import { firstRows, listOf } from "@/server/core/bounded";
import { HttpStatusError, request } from "@/server/core/http";
import { plainText, truncate } from "@/server/core/text";
import { parseReply } from "./parse";
import { jobsHeldBy } from "./totals";
import {
  BARE_READING,
  type DemandSource,
  type QueueWorker,
  type SourceDefinition,
  type SourceTools,
} from "./types";

const MAX_SERIES = 10_000;

/** A time, and a value as text, which may be `NaN` or `+Inf`. */
const sample = z.tuple([z.number(), z.string()]);

const reply = z.object({
  status: z.literal("success"),
  warnings: firstRows(z.string(), 100).optional(),
  isPartial: z.boolean().optional(),
  data: z.discriminatedUnion(
    "resultType",
    [
      z.object({ resultType: z.literal("scalar"), result: sample }),
      z.object({
        resultType: z.literal("vector"),
        result: listOf(
          z.object({ metric: z.object({ worker: z.string().optional() }), value: sample }),
          MAX_SERIES,
        ),
      }),
    ],
    "the query must give an instant vector or a scalar, not a range",
  ),
});

interface Series {
  labels: { worker?: string };
  value: number;
}

export const prometheus: SourceDefinition = {
  help: "A Prometheus server. Its queries are the `prometheus_*` settings.",
  open: prometheusSource,
};

export function prometheusSource(url: string, tools: SourceTools): DemandSource {
  async function ask<T>(
    setting: string,
    query: string | null,
    use: (series: Series[]) => T,
  ): Promise<T | null> {
    if (query === null) return null;
    try {
      return use(toSeries(await request(tools.fetch, queryUrl(url, query))));
    } catch (error) {
      throw new Error(`Prometheus could not answer ${setting}`, { cause: ownError(error) });
    }
  }

  return {
    troubleshooting:
      "Check `PROMETHEUS_URL`, and that each `prometheus_*` query in Settings gives a number there.",
    cordonDelaySeconds: 0,
    async read(_now, settings) {
      const [pending, running, completedLast15m, workers] = await Promise.all([
        ask("prometheus_query", settings.prometheus_query, total),
        ask("prometheus_running_query", settings.prometheus_running_query, total),
        ask("prometheus_completed_query", settings.prometheus_completed_query, totalIfAny),
        ask("prometheus_workers_query", settings.prometheus_workers_query, toWorkers),
      ]);
      if (pending === null) throw new Error("Set prometheus_query to the PromQL for the jobs that wait.");
      return { ...BARE_READING, pending, running: running ?? jobsHeldBy(workers), completedLast15m, workers };
    },
    async inspect(_now, settings) {
      if (settings.prometheus_running_query || settings.prometheus_workers_query) return [];
      const message =
        "No query counts the jobs that workers hold, so only its GPU shows whether a machine is busy.";
      return [
        { status: "warn", message, fix: "Set `prometheus_running_query` or `prometheus_workers_query`." },
      ];
    },
    close: async () => {},
  };
}

function queryUrl(base: string, query: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/(\/api\/v1(\/query)?)?\/*$/, "")}/api/v1/query`;
  url.searchParams.set("query", query);
  return url;
}

function toSeries(body: string): Series[] {
  const { data, warnings, isPartial } = parseReply(body, reply);
  // Thanos and remote reads report a store that did not answer as a warning, VictoriaMetrics as a flag.
  // Some releases of Prometheus put advice on style among the warnings too.
  const warning = warnings?.find((text) => !text.startsWith("PromQL info:"));
  if (isPartial || warning) throw new Error(`the result may be partial (${warning ?? "isPartial"})`);

  const rows = data.resultType === "scalar" ? [{ metric: {}, value: data.result }] : data.result;
  return rows.map(({ metric, value: [, text] }) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (!(value >= 0 && value <= 1e9)) throw new Error(`${truncate(text, 40)} is not a number of jobs`);
    return { labels: metric, value };
  });
}

/** An empty result is an error, not zero, because an exporter that is down leaves no series. */
function total(series: Series[]): number {
  if (series.length === 0) throw new Error("the result is empty, which is unknown and not zero");
  return Math.ceil(series.reduce((sum, { value }) => sum + value, 0));
}

/** An empty result is allowed here, because a counter that workers keep is absent at a cold start. */
function totalIfAny(series: Series[]): number | null {
  return series.length === 0 ? null : total(series);
}

/** An empty result is valid here, because no worker reports while no machine is rented. */
function toWorkers(series: Series[]): QueueWorker[] {
  const held = new Map<string, number>();
  for (const { labels, value } of series) {
    if (!labels.worker) throw new Error("each series needs a `worker` label");
    const id = truncate(plainText(labels.worker), 300);
    held.set(id, (held.get(id) ?? 0) + value);
  }
  return [...held].map(([id, jobs]) => ({
    id,
    name: id,
    alive: true,
    cordoned: false,
    jobTypes: null,
    jobsHeld: Math.ceil(jobs),
    completedLast15m: null,
    failedLast15m: null,
  }));
}

/** Prometheus explains a bad query in the body of its 400 or 422. */
function ownError(error: unknown): unknown {
  if (!(error instanceof HttpStatusError)) return error;
  try {
    return new Error(parseReply(error.body, z.object({ error: z.string() })).error);
  } catch {
    return error;
  }
}
