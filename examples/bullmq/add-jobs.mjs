// Adds jobs for worker.mjs: node add-jobs.mjs [COUNT] [SECONDS EACH]
import { Queue } from "bullmq";

const [count = 30, seconds = 3] = process.argv.slice(2).map(Number);
const queue = new Queue("render", {
  connection: { url: process.env.REDIS_URL ?? "redis://127.0.0.1:6379" },
});
await queue.addBulk(Array.from({ length: count }, () => ({ name: "frame", data: { seconds } })));
console.log(`Added ${count} jobs of ${seconds} s.`);
await queue.close();
