import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { MINUTE_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { PACKAGE_ROOT } from "@/server/core/package";
import type { Replay, ReplayOutcome, Simulator } from "@/server/reports/what-if";

const THREAD = join(PACKAGE_ROOT, "dist/threads/what-if.js");
const MAX_WAITING = 3;
const TIME_LIMIT_MINUTES = 2;
const MAX_HEAP_MB = 256;

/** One replay at a time, each in a thread of its own, so that reconcile never waits for one. */
export function threadedSimulator(): Simulator {
  const oneAtATime = pLimit(1);
  return async (replays, signal) => {
    if (oneAtATime.pendingCount >= MAX_WAITING) {
      throw new Problem(429, "simulator_busy", "Other replays are waiting. Try again in a minute.");
    }
    return oneAtATime(() => runThread(replays, signal));
  };
}

async function runThread(replays: Replay[], abandoned?: AbortSignal): Promise<ReplayOutcome[]> {
  abandoned?.throwIfAborted();
  const worker = new Worker(THREAD, {
    workerData: replays,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  const timeout = AbortSignal.timeout(TIME_LIMIT_MINUTES * MINUTE_MS);
  try {
    const signal = abandoned ? AbortSignal.any([abandoned, timeout]) : timeout;
    const [outcomes] = await once(worker, "message", { signal });
    return outcomes;
  } catch (error) {
    if (!timeout.aborted) throw error;
    throw new Problem(
      422,
      "replay_too_long",
      `The replay took over ${TIME_LIMIT_MINUTES} minutes. Try fewer days.`,
    );
  } finally {
    await worker.terminate();
  }
}
