// A worker for queue.mjs. Put your own work in `perform`.
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const QUEUE_URL = process.env.QUEUE_URL ?? "http://127.0.0.1:8080";
const JOB_MS = Number(process.env.JOB_SECONDS ?? 5) * 1_000;
const POLL_MS = Math.min(JOB_MS, 1_000);

// vast.ai sets this to `C.` and the instance's id, by which Fleetwarden knows its rental.
const NAME = process.env.VAST_CONTAINERLABEL ?? hostname();

// `fleetwarden-worker watch` keeps this file for as long as the machine should take no new job.
const DRAIN_FILE = process.env.FLEETWARDEN_DRAIN_FILE ?? "/tmp/fleetwarden/drain";

/** @param {number} job */
async function perform(job) {
  await sleep(JOB_MS);
  console.log(`finished job ${job}`);
}

let isEnding = false;
process.on("SIGTERM", () => {
  isEnding = true;
});

let started = null;
let done = null;
// Polling goes on during a job, since it is also the heartbeat.
for (;;) {
  try {
    const query = new URLSearchParams({ worker: NAME, done, draining: isEnding || existsSync(DRAIN_FILE) });
    const response = await fetch(`${QUEUE_URL}/poll?${query}`, {
      method: "POST",
      signal: AbortSignal.timeout(10_000),
    });
    const { job } = await response.json();
    if (job === null && isEnding) break;
    if (job !== null && job !== started) {
      started = job;
      perform(job).then(() => {
        done = job;
      });
    }
  } catch (error) {
    console.error(`the queue did not answer: ${error.message}`);
    if (isEnding && done === started) break;
  }
  await sleep(POLL_MS);
}
