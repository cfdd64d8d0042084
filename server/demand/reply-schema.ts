import { z } from "zod";
import { atMost, listOf } from "@/server/core/bounded";
import { plainText } from "@/server/core/text";
export const MAX_ROWS = 10_000;
const MAX_WORKER_TYPES = 100_000;

const count = z.number().min(0).max(1e9);
const name = z.string().max(300).transform(plainText);
const rows = <T>(row: z.ZodType<T>): z.ZodType<T[]> => listOf(row, MAX_ROWS);

/** Negative seconds come from a clock that is slightly off, and are read as zero. */
const seconds = z.number().transform((value) => Math.max(0, value));
const due = rows(z.object({ in_seconds: seconds, jobs: count, type: name.nullable().catch(null) }));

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
    .record(
      name,
      z.union([typeCounts, count.transform((pending): z.infer<typeof typeCounts> => ({ pending }))]),
    )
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

/** Lists within a list multiply, so the job types are bounded over all workers. */
const workers = z
  .unknown()
  .refine(
    (list) =>
      !Array.isArray(list) ||
      list.reduce((sum, row) => sum + (Array.isArray(row?.job_types) ? row.job_types.length : 0), 0) <=
        MAX_WORKER_TYPES,
    "they list more than 100,000 job types in all",
  )
  .pipe(rows(worker));

export const replySchema = z.object({
  pending: count,
  running: count.nullish(),
  oldest_pending_seconds: seconds.nullish(),
  completed_last_15m: count.nullish(),
  completed_last_hour: count.nullish(),
  workers: workers.nullish(),
  upcoming: due.nullish(),
  deadlines: due.nullish(),
  // The totals are enough without a breakdown, so a breakdown in an unknown shape is ignored.
  queue: atMost(MAX_ROWS, queue).catch([]),
  pipeline: atMost(MAX_ROWS, pipeline).catch([]),
});

export type Reply = z.infer<typeof replySchema>;

export const REPLY_FIELDS = Object.keys(replySchema.shape);
