import type { CuzkStatus, Pipeline } from "./status";

/** Curio gives up on a proof after this long. */
const PROOF_TIMEOUT_SECONDS = 30 * 60;

/**
 * A proof that fails on the GPU stays listed, with partitions that read `gpu` or `pending` for ever. Until its
 * age gives it away, it cannot be told from one that is stuck on its last partition.
 */
export function isLive(job: Pipeline): boolean {
  if (job.partitions_done >= job.total_partitions || hasPartition(job, "failed")) return false;
  return isUnderWay(job) || job.started_secs_ago < PROOF_TIMEOUT_SECONDS;
}

/** These two states are never left behind by a failure. */
export function isUnderWay(job: Pipeline): boolean {
  return hasPartition(job, "synthesizing") || hasPartition(job, "synth_done");
}

/** `synthesis.active` is no witness: a synthesis that fails is never taken off it. */
export function hasWork({ pipelines, counters }: CuzkStatus): boolean {
  return pipelines.some(isLive) || counters.queue_depth > 0;
}

/** How long every GPU worker has been on one partition while another waits. A partition takes seconds. */
export function gpuBlockedMinutes({ pipelines, gpu_workers }: CuzkStatus): number {
  if (gpu_workers.length === 0 || !pipelines.some((job) => hasPartition(job, "synth_done"))) return 0;
  return Math.min(...gpu_workers.map((worker) => worker.busy_secs ?? 0)) / 60;
}

function hasPartition({ partitions }: Pipeline, state: string): boolean {
  return partitions.some((partition) => partition.state === state);
}
