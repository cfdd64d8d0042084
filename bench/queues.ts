import { execFileSync } from "node:child_process";
import { Queue } from "bullmq";
import pg from "pg";
import { queueSource } from "@/server/demand/queues/source";
import { DEFAULT_SETTINGS, type Settings } from "@/server/settings/schema";
import { startPostgres } from "@/test/postgres-server";
import { startRabbit } from "@/test/rabbitmq-server";
import { startRedis } from "@/test/redis-server";

// What one reading costs as the backlog grows, on real servers. `npm run bench -- queues [JOBS...]`
const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000, 1_000_000];
const RUNS = 21;
const BATCH = 10_000;

/** A reading may take this many times as long at the largest backlog as at the smallest. */
const MAX_GROWTH = 2;

interface Backlog {
  url: string;
  /** The different settings with which to read the backlog, by name. */
  settings: Record<string, Partial<Settings>>;
  add(jobs: number): Promise<unknown>;
  close(): Promise<unknown>;
}

const NAMED_OR_FOUND = { named: { queue_names: ["gpu"] }, "all queues": {} };

async function python(code: string): Promise<void> {
  execFileSync("/usr/bin/python3", ["-c", code], { stdio: "inherit" });
}

const BACKLOGS: Record<NonNullable<Settings["queue_kind"]>, () => Promise<Backlog>> = {
  async bullmq() {
    const redis = await startRedis();
    const queue = new Queue("gpu", { connection: { host: "127.0.0.1", port: redis.port } });
    const job = (_: unknown, index: number) => ({ name: "job", data: {}, opts: { priority: index % 3 } });
    return {
      url: redis.readOnlyUrl,
      settings: NAMED_OR_FOUND,
      add: (jobs) => queue.addBulk(Array.from({ length: jobs }, job)),
      close: () => queue.close().then(redis.close),
    };
  },

  // The Python libraries would take many minutes over a million jobs, so each batch is copies of one that they made.
  async celery() {
    const redis = await startRedis();
    await python(`import celery; celery.Celery(broker="${redis.url}").send_task("job", queue="gpu")`);
    const message = (await redis.admin.lpop("gpu")) ?? "";
    return {
      url: redis.readOnlyUrl,
      settings: NAMED_OR_FOUND,
      add: (jobs) => redis.admin.lpush("gpu", ...Array(jobs).fill(message)),
      close: redis.close,
    };
  },

  async rq() {
    const redis = await startRedis();
    await python(
      `import redis, rq; rq.Queue("gpu", connection=redis.from_url("${redis.url}")).enqueue("time.time")`,
    );
    const original = `rq:job:${await redis.admin.lpop("rq:queue:gpu")}`;
    const copy = (id: string): string[][] => [
      ["copy", original, `rq:job:${id}`],
      ["rpush", "rq:queue:gpu", id],
    ];
    return {
      url: redis.readOnlyUrl,
      settings: NAMED_OR_FOUND,
      add: (jobs) =>
        redis.admin.pipeline(Array.from({ length: jobs }, () => copy(crypto.randomUUID())).flat()).exec(),
      close: redis.close,
    };
  },

  async rabbitmq() {
    const rabbit = await startRabbit();
    const publish = (jobs: number): string => `
import pika
channel = pika.BlockingConnection(pika.ConnectionParameters("127.0.0.1", ${rabbit.amqpPort})).channel()
channel.queue_declare("gpu", durable=True)
for _ in range(${jobs}): channel.basic_publish("", "gpu", "job")
channel.connection.close()`;
    return {
      url: `http://guest:guest@127.0.0.1:${rabbit.httpPort}`,
      settings: NAMED_OR_FOUND,
      add: (jobs) => python(publish(jobs)),
      close: rabbit.close,
    };
  },

  async sql() {
    const postgres = await startPostgres();
    const url = await postgres.createEmptyDatabase();
    const client = new pg.Client(url);
    await client.connect();
    await client.query("CREATE TABLE jobs (state text); CREATE INDEX ON jobs (state)");
    const waiting = "SELECT 1 FROM jobs WHERE state = 'waiting'";
    return {
      url,
      settings: {
        "count capped at 100,000": {
          queue_sql: `SELECT count(*) AS pending FROM (${waiting} LIMIT 100000) jobs`,
        },
        "whole count": { queue_sql: `SELECT count(*) AS pending FROM (${waiting}) jobs` },
      },
      add: (jobs) => client.query("INSERT INTO jobs SELECT 'waiting' FROM generate_series(1, $1)", [jobs]),
      close: () => client.end().then(postgres.close),
    };
  },
};

/** A new source's first reading, which connects and finds the queues, and the median of those after it. */
async function measure(
  url: string,
  settings: Settings,
  jobs: number,
): Promise<{ firstMs: number; medianMs: number }> {
  const source = queueSource(url, { fetch });
  const times: number[] = [];
  for (let run = 0; run <= RUNS; run++) {
    const startedMs = performance.now();
    const { pending } = await source.read(new Date(), settings);
    times.push(performance.now() - startedMs);
    const expected = settings.queue_sql?.includes("LIMIT") ? Math.min(jobs, 100_000) : jobs;
    if (pending !== expected) throw new Error(`${settings.queue_kind} reported ${pending} of ${jobs} jobs`);
  }
  await source.close();
  const [firstMs = Number.NaN, ...later] = times;
  return { firstMs, medianMs: later.sort((a, b) => a - b)[(RUNS - 1) / 2] ?? Number.NaN };
}

for (const [kind, start] of Object.entries(BACKLOGS)) {
  const backlog = await start();
  const smallestMs = new Map<string, number>();
  let jobs = 0;
  for (const size of SIZES) {
    for (; jobs < size; jobs = Math.min(size, jobs + BATCH)) await backlog.add(Math.min(BATCH, size - jobs));
    // RabbitMQ's figures lag behind its queues.
    if (kind === "rabbitmq") await new Promise((resolve) => setTimeout(resolve, 6_000));

    for (const [way, changes] of Object.entries(backlog.settings)) {
      const settings = { ...DEFAULT_SETTINGS, queue_kind: kind, ...changes } as Settings;
      const { firstMs, medianMs } = await measure(backlog.url, settings, jobs);
      console.log(
        `${kind}, ${way}, ${jobs.toLocaleString("en-US")} jobs: median ${medianMs.toFixed(1)} ms, first ${firstMs.toFixed(0)} ms`,
      );
      smallestMs.set(way, smallestMs.get(way) ?? medianMs);
      // PostgreSQL visits every row that it counts, so a whole count is here only for comparison.
      const limitMs = way === "whole count" ? Infinity : MAX_GROWTH * (smallestMs.get(way) ?? 0) + 2;
      if (medianMs > limitMs) process.exitCode = 1;
    }
  }
  await backlog.close();
}
