import { z } from "zod";

const MAX_LISTED = 32;

/** Curio gives up on a proof after this long. */
const PROOF_TIMEOUT_SECONDS = 30 * 60;

const count = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const name = z.string().transform((text) => text.slice(0, 80).toWellFormed());

const pipeline = z.object({
  job_id: name,
  proof_kind: name,
  started_secs_ago: count,
  total_partitions: count,
  partitions_done: count,
  partitions: z.array(z.object({ state: name })).transform((all) => all.slice(0, MAX_LISTED)),
});

/** The part of cuzk's `/status` that we use, under its own names. */
const status = z.object({
  uptime_secs: count,
  memory: z.object({ total_bytes: count, used_bytes: count }),
  synthesis: z.object({ active: count }),
  // Failed jobs stay in cuzk's list for ever, so sort the live ones first before cutting the list short.
  pipelines: z
    .array(pipeline)
    .transform((all) => all.toSorted((a, b) => Number(isLive(b)) - Number(isLive(a))).slice(0, MAX_LISTED)),
  gpu_workers: z
    .array(z.object({ state: name, busy_secs: count.nullable() }))
    .transform((all) => all.slice(0, MAX_LISTED)),
  counters: z.object({ total_completed: count, total_failed: count, queue_depth: count }),
});

export type Pipeline = z.output<typeof pipeline>;
export type CuzkStatus = z.output<typeof status>;

/** Null for anything else that may answer on the port. `clean` is applied to every string. */
export function parseStatus(body: string, clean: (text: string) => string): CuzkStatus | null {
  try {
    return status.parse(JSON.parse(body, (_, value) => (typeof value === "string" ? clean(value) : value)));
  } catch {
    return null;
  }
}

/**
 * A proof that fails on the GPU stays listed, with partitions that read `gpu` or `pending` for ever. Until its
 * age gives it away, it cannot be told from one that is stuck on its last partition.
 */
export function isLive(job: Pipeline): boolean {
  if (job.partitions_done >= job.total_partitions || hasPartition(job, "failed")) return false;
  return isUnderWay(job) || job.started_secs_ago < PROOF_TIMEOUT_SECONDS;
}

/** Whether a partition is in one of two states that a failed proof never shows. */
export function isUnderWay(job: Pipeline): boolean {
  return hasPartition(job, "synthesizing") || hasPartition(job, "synth_done");
}

export function hasPartition({ partitions }: Pipeline, state: string): boolean {
  return partitions.some((partition) => partition.state === state);
}

/** Without the proofs that have ended, since cuzk lists a failed one for ever. */
export function withLiveJobs(status: CuzkStatus): CuzkStatus {
  return { ...status, pipelines: status.pipelines.filter(isLive) };
}
