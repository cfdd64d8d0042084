// A BullMQ worker for the tests. A job named "long" lasts until the key `go-on` is set.
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import { Redis } from "ioredis";

const connection = {
  host: "127.0.0.1",
  port: Number(process.env.REDIS_PORT ?? 6379),
  maxRetriesPerRequest: null,
};
const redis = new Redis(connection).on("error", () => {});

async function perform(job) {
  await job.updateProgress({ host: hostname() });
  do await sleep(1_000);
  while (job.name === "long" && !(await redis.get("go-on")));
}

const worker = new Worker(process.env.QUEUE ?? "render", perform, { connection, lockDuration: 600_000 });
worker.on("error", (error) => console.error(error.message));
process.once("SIGTERM", () => worker.close().then(() => process.exit(0)));
