import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { GENERATIONS, hasModule, runPython, startPython } from "@/test/queue-programs";
import { openQueue } from "@/test/queues";
import { describeRedis } from "@/test/redis";

for (const { generation, python, redis: program } of GENERATIONS) {
  describeRedis(
    `${generation} RQ`,
    (redis) => {
      const script = (code) => `
import os
from datetime import timedelta
from redis import Redis
from rq import Queue, Worker
from rq.suspension import suspend
# The process that runs a job stays in the worker's group, so that it is killed with the worker.
os.setsid = os.setpgrp = lambda: None
redis = Redis(host="127.0.0.1", port=${redis.port}, db=3)
queue = Queue("gpu", connection=redis)
worker = Worker([queue], connection=redis)
${code}`;
      const reader = (settings = {}) =>
        openQueue(`${redis.readOnlyUrl}/3`, { queue_kind: "rq", ...settings });
      beforeEach(async () => {
        await redis.admin.flushall();
      });

      it("follows jobs from scheduled to finished, and a dead worker's back to waiting", async () => {
        const jobs = `
for seconds in [0, 0, 600, 0, 0, 0]: queue.enqueue("time.sleep", seconds, job_timeout=900)
queue.enqueue_in(timedelta(seconds=-120), "time.sleep", 0)
queue.enqueue_in(timedelta(minutes=50), "time.sleep", 0)
Queue("mail", connection=redis).enqueue("time.sleep", 0)
worker.work()`;
        const kill = startPython(python, script(jobs));
        onTestFinished(kill);
        const read = reader({ queue_names: ["gpu"] });
        const busy = { pending: 4, running: 1, completedLast15m: 2, notices: [] };
        await vi.waitFor(async () => expect(await read()).toMatchObject(busy), {
          timeout: 60_000,
          interval: 200,
        });
        const reading = await read();
        expect(reading.oldestPendingSeconds).toBeGreaterThanOrEqual(120);
        expect(reading.upcoming).toEqual([{ inSeconds: expect.closeTo(3_000, -2.5), jobs: 1 }]);
        expect((await read({ queue_names: [] })).queue).toMatchObject([
          { type: "gpu" },
          { type: "mail", pending: 1 },
        ]);

        await kill();
        await redis.admin.select(3);
        await redis.admin.del("rq:finished:gpu");
        expect(await read({}, 10)).toMatchObject({ pending: 5, running: 0, completedLast15m: 2 });
        expect((await read({}, 20)).completedLast15m).toBe(0);
      });

      it("gives the oldest job's age, no count of completions without results, and heeds a suspension", async () => {
        const jobs = `queue.enqueue("time.sleep", 0, result_ttl=0); worker.work(burst=True); queue.enqueue("time.sleep", 0)`;
        await runPython(python, script(jobs));
        const read = reader();
        expect(await read({}, 5)).toMatchObject({
          pending: 1,
          oldestPendingSeconds: expect.closeTo(300, -2),
          completedLast15m: null,
        });
        await expect(read({ queue_names: ["gpus"] })).rejects.toThrow('Did you mean "gpu"?');

        await runPython(python, script("suspend(redis)"));
        expect(await read()).toMatchObject({ pending: 0, notices: [{ code: "paused" }] });
      });
    },
    hasModule(python, "rq") && program,
  );
}
