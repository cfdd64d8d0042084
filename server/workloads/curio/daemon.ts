import { duration } from "@/server/core/format";
import type { DaemonReading } from "../types";
import { type CuzkStatus, hasPartition, isLive, isUnderWay, parseStatus } from "./status";

/** What cuzk's `/status` means for a diagnosis. */
export function readDaemon(body: string, clean: (text: string) => string): DaemonReading | null {
  const status = parseStatus(body, clean);
  if (!status) return null;
  return {
    uptimeSeconds: status.uptime_secs,
    completedJobs: status.counters.total_completed,
    positions: status.pipelines.filter(isLive).map((job) => `${job.job_id}:${job.partitions_done}`),
    hasWork: hasWork(status),
    isUnderWay: status.pipelines.some(isUnderWay),
    gpuBlockedMinutes: gpuBlockedMinutes(status),
    stepName: "partition",
    lines: statusLines(status),
    raw: status,
  };
}

/** `synthesis.active` is not used, because cuzk never subtracts a failed synthesis from it. */
function hasWork({ pipelines, counters }: CuzkStatus): boolean {
  return pipelines.some(isLive) || counters.queue_depth > 0;
}

/** How long every GPU worker has been on one partition while another waits. A partition takes seconds. */
function gpuBlockedMinutes({ pipelines, gpu_workers }: CuzkStatus): number {
  if (gpu_workers.length === 0 || !pipelines.some((job) => hasPartition(job, "synth_done"))) return 0;
  return Math.min(...gpu_workers.map((worker) => worker.busy_secs ?? 0)) / 60;
}

function statusLines({ uptime_secs, counters, synthesis, gpu_workers, pipelines }: CuzkStatus): string[] {
  return [
    `up ${duration(uptime_secs / 60)}; completed ${counters.total_completed}; queued ${counters.queue_depth}`,
    `synthesis active ${synthesis.active}; GPU workers ${gpu_workers.map(({ state }) => state).join(", ")}`,
    ...pipelines.filter(isLive).map((job) => {
      const age = duration(job.started_secs_ago / 60);
      return `${job.job_id}: ${job.partitions_done} of ${job.total_partitions} partitions after ${age}`;
    }),
  ];
}
