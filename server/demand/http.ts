import { z } from "zod";
import { request } from "@/server/core/http";
import { plainText } from "@/server/core/text";
import { jobsHeldBy } from "./held";
import { parseReply } from "./parse";
import {
  BARE_READING,
  type DemandReading,
  type DemandSource,
  type SourceDefinition,
  type SourceTools,
} from "./types";

const MAX_ROWS = 10_000;

const count = z.number().min(0).max(1e9);
const name = z.string().max(300).transform(plainText);
const rows = <T extends z.ZodType>(row: T): z.ZodArray<T> => z.array(row).max(MAX_ROWS);

/** Seconds that a clock a little out of step has made negative mean "now". */
const seconds = z.number().transform((value) => Math.max(0, value));
const due = rows(z.object({ in_seconds: seconds, jobs: count }));

const typeCounts = z.object({
  pending: count.nullish(),
  running: count.nullish(),
  oldest_pending_seconds: seconds.nullish(),
  completed_last_15m: count.nullish(),
  follows_capacity: z.boolean().nullish(),
});

/** A list of rows, or an object keyed by type whose values are rows or the number that wait. */
const queue = z.union([
  rows(typeCounts.extend({ type: name })),
  z
    .record(name, z.union([typeCounts, count.transform((pending) => typeCounts.parse({ pending }))]))
    .transform((byType) => Object.entries(byType).map(([type, counts]) => ({ ...counts, type }))),
]);

/** A list of rows, or an object of counts keyed by stage. */
const pipeline = z.union([
  rows(z.object({ pipeline: name.default("jobs"), stage: name, jobs: count })),
  z
    .record(name, count)
    .transform((byStage) =>
      Object.entries(byStage).map(([stage, jobs]) => ({ pipeline: "jobs", stage, jobs })),
    ),
]);

const worker = z.object({
  id: z.union([name, z.number().transform(String)]),
  running: count.nullish(),
  completed_last_15m: count.nullish(),
  failed_last_15m: count.nullish(),
  job_types: rows(name).nullish(),
  alive: z.boolean().nullish(),
});

const reply = z.object({
  pending: count,
  running: count.nullish(),
  oldest_pending_seconds: seconds.nullish(),
  completed_last_15m: count.nullish(),
  completed_last_hour: count.nullish(),
  workers: rows(worker).nullish(),
  upcoming: due.nullish(),
  deadlines: due.nullish(),
  // The totals stand without their breakdown, so one in a shape of the queue's own must not blind the planner.
  queue: queue.catch([]),
  pipeline: pipeline.catch([]),
});

/** Any queue that can serve its counts as JSON (docs/other-queues.md). */
export const http: SourceDefinition = {
  help: "An address that answers a GET with the queue's counts.",
  open: httpSource,
};

export function httpSource(url: string, tools: SourceTools): DemandSource {
  return {
    troubleshooting:
      'Make a GET of `DEMAND_URL` answer with JSON such as `{"pending": 0}` (docs/other-queues.md).',
    cordonDelaySeconds: 0,
    async read() {
      try {
        const body = await request(tools.fetch, url, { headers: { accept: "application/json" } });
        return toReading(parseReply(body, reply));
      } catch (cause) {
        throw new Error("DEMAND_URL could not be read", { cause });
      }
    },
    close: async () => {},
  };
}

function toReading(body: z.infer<typeof reply>): DemandReading {
  const workers = body.workers?.map((row) => ({
    id: row.id,
    name: row.id,
    alive: row.alive ?? true,
    cordoned: false,
    jobTypes: row.job_types ?? null,
    jobsHeld: row.running ?? null,
    completedLast15m: row.completed_last_15m ?? null,
    failedLast15m: row.failed_last_15m ?? null,
  }));
  const toDue = (list: z.infer<typeof due> | null | undefined): DemandReading["upcoming"] =>
    (list ?? []).map((row) => ({ inSeconds: row.in_seconds, jobs: row.jobs }));
  return {
    ...BARE_READING,
    pending: body.pending,
    running: body.running ?? jobsHeldBy(workers ?? null),
    oldestPendingSeconds: body.oldest_pending_seconds ?? null,
    completedLast15m: body.completed_last_15m ?? null,
    completedLastHour: body.completed_last_hour ?? null,
    workers: workers ?? null,
    queue: body.queue.map((row) => ({
      type: row.type,
      pending: row.pending ?? 0,
      running: row.running ?? 0,
      oldestPendingSeconds: row.oldest_pending_seconds ?? null,
      followsCapacity: row.follows_capacity ?? false,
      completedLast15m: row.completed_last_15m ?? null,
    })),
    proofshareEnabled: body.queue.some((row) => row.follows_capacity),
    pipeline: body.pipeline,
    upcoming: toDue(body.upcoming),
    deadlines: toDue(body.deadlines),
  };
}
