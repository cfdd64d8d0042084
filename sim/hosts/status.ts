import { SECOND_MS } from "@/server/core/clock";
import type { HostCondition } from "./condition";
import { stepsDone } from "./logs";
import { hostProcesses } from "./processes";

export const STATUS_PORT = 9821;

const PARTITIONS = 10;
const BUDGET_BYTES = 250e9;

/** The body of cuzk's `/status`; null while the daemon is not running. */
export function cuzkStatus(host: HostCondition): string | null {
  const daemon = hostProcesses(host).find(({ name }) => name === "cuzk-daemon");
  if (!daemon) return null;
  const looping = host.fault?.kind === "crash_loop";
  const completed = looping ? 0 : stepsDone(host);
  const inHand = Array.from({ length: jobsInPipeline(host) }, (_, index) =>
    pipeline(host, completed + 1, index),
  );
  const pipelines = host.abandonedAtMs ? [abandoned(host.nowMs - host.abandonedAtMs), ...inHand] : inHand;
  const states = pipelines.flatMap((job) => job.partitions.map(({ state }) => state));
  const stillSinceMs = host.fault?.kind === "daemon_hung" ? host.fault.sinceMs : host.abandonedAtMs;
  const busySeconds = stillSinceMs === undefined ? 2.1 : (host.nowMs - stillSinceMs) / SECOND_MS;
  const proving = states.includes("gpu");
  const usedBytes = daemon.memoryGb * 1e9;
  return JSON.stringify({
    uptime_secs: ((host.nowMs - host.stageSinceMs) / SECOND_MS) % (looping ? 20 : Infinity),
    memory: { total_bytes: BUDGET_BYTES, used_bytes: usedBytes, available_bytes: BUDGET_BYTES - usedBytes },
    synthesis: { max_concurrent: 26, active: states.filter((state) => state === "synthesizing").length },
    pipelines,
    gpu_workers: [
      {
        worker_id: 0,
        gpu_ordinal: 0,
        state: proving ? "proving" : "idle",
        busy_secs: proving ? busySeconds : null,
      },
    ],
    allocations: { srs: [], pce: [] },
    counters: {
      total_completed: completed,
      total_failed: host.fault?.kind === "bad_proofs" ? 4 : 0,
      queue_depth: host.fault ? 0 : Math.max(0, host.jobsHeld - pipelines.length),
    },
  });
}

function jobsInPipeline({ stage, jobsHeld, fault, lull }: HostCondition): number {
  if (lull === "reading_sector") return 0;
  const held = stage === "benchmark" ? 1 : Math.min(jobsHeld, 3);
  return !fault || ["daemon_hung", "cuda_error", "xid"].includes(fault.kind) ? held : 0;
}

interface Pipeline extends Record<string, unknown> {
  partitions: { index: number; state: string }[];
}

function pipeline(host: HostCondition, firstJob: number, place: number): Pipeline {
  const moving = place === 0 && !host.lull;
  const done = moving
    ? Math.floor((host.fault?.sinceMs ?? host.nowMs) / (5 * SECOND_MS)) % (PARTITIONS - 1)
    : 0;
  const partitions = Array.from({ length: PARTITIONS }, (_, index) => ({
    index,
    state: index < done ? "done" : partitionState(host, moving, index - done),
  }));
  return {
    // The count begins again after the benchmark, and a job that shared an id with one of its proofs would seem stuck.
    job_id: `${host.stage === "benchmark" ? "bench" : "porep-1000"}-${firstJob + place}`,
    proof_kind: "porep-c2",
    started_secs_ago: 12 + 5 * done + (host.nowMs - (host.fault?.sinceMs ?? host.nowMs)) / SECOND_MS,
    total_partitions: PARTITIONS,
    partitions_done: done,
    partitions,
  };
}

/** cuzk marks the partition that failed as done, and those that it then skips as on the GPU. */
function abandoned(ageMs: number): Pipeline {
  const partitions = Array.from({ length: PARTITIONS }, (_, index) => ({
    index,
    state: index < 4 ? "done" : "gpu",
  }));
  return {
    job_id: "porep-1000-0",
    proof_kind: "porep-c2",
    started_secs_ago: 60 + ageMs / SECOND_MS,
    total_partitions: PARTITIONS,
    partitions_done: 4,
    partitions,
  };
}

/** `ahead` is how many unfinished partitions precede this one. */
function partitionState({ fault, lull }: HostCondition, moving: boolean, ahead: number): string {
  if (fault && fault.kind !== "daemon_hung") return ahead === 0 ? "failed" : "pending";
  if (moving && ahead < 3) return ahead === 0 ? "gpu" : "synth_done";
  const synthesizing = !fault && (!lull || lull === "synthesis") && ahead < (moving ? 6 : 2);
  return synthesizing ? "synthesizing" : "pending";
}
