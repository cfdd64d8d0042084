// An ordinary BullMQ worker. Put your own work in `render`.
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";

/** @param {import("bullmq").Job<{ seconds: number }>} job */
async function render(job) {
  await sleep(job.data.seconds * 1_000);
  console.log(`Finished job ${job.id}.`);
}

const worker = new Worker("render", render, {
  connection: { url: process.env.REDIS_URL ?? "redis://127.0.0.1:6379" },
  // With the default of 30 s, a short loss of the connection would give the job to another worker.
  lockDuration: 120_000,
});
worker.on("error", (error) => console.error(error.message));

// BullMQ handles no signal by itself. `close` takes no new job, and waits for the one in hand.
process.once("SIGTERM", () => worker.close().then(() => process.exit(0)));
