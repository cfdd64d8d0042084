import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { GENERATIONS, hasModule, runPython, startPython } from "@/test/queue-programs";
import { openQueue } from "@/test/queues";
import { describeRedis } from "@/test/redis";

const WORK = `app.worker_main(["worker", "-Q", "gpu", "-c", "1", "--without-mingle", "--without-gossip"])`;

for (const { generation, python, redis: program } of GENERATIONS) {
  describeRedis(
    `${generation} Celery`,
    (redis) => {
      const script = (options, code) => `
import time
from celery import Celery
from kombu import Exchange, Queue
app = Celery(broker="${redis.url}/0")
app.conf.update(${options})
@app.task(name="sleep")
def sleep(seconds): time.sleep(seconds)
def send(seconds=0, queue="gpu", **options): sleep.apply_async([seconds], queue=queue, **options)
${code}`;
      const reader = (settings = {}) => openQueue(redis.readOnlyUrl, { queue_kind: "celery", ...settings });
      const until = (read, expected) =>
        vi.waitFor(async () => expect(await read()).toMatchObject(expected), {
          timeout: 60_000,
          interval: 200,
        });
      beforeEach(async () => {
        await redis.admin.flushall();
      });

      it("counts every priority, and a countdown as upcoming, while no worker is up", async () => {
        const jobs = `
for priority in [0, 3, 6, 9]: send(priority=priority)
send(countdown=3000)
send(queue="mail")`;
        await runPython(python, script("", jobs));
        await redis.admin.set("gpu:1", "another program's");
        const read = reader({ celery_acks_late: true });
        expect(await read({ queue_names: ["gpu"] })).toMatchObject({
          pending: 4,
          running: 0,
          oldestPendingSeconds: null,
          completedLast15m: null,
          upcoming: [{ inSeconds: expect.closeTo(3_000, -2.5), jobs: 1 }],
          notices: [],
        });
        expect((await read({}, 60)).queue).toMatchObject([
          { type: "gpu", pending: 5 },
          { type: "mail", pending: 1 },
        ]);
        await expect(read({ queue_names: ["GPU"] })).rejects.toThrow('Did you mean "gpu"?');

        // Redis drops an empty list, and a similar name must not make that look like a misspelling.
        await redis.admin.del("mail");
        expect(await read({ queue_names: ["mail"] })).toMatchObject({ pending: 0, notices: [] });
      });

      it("sees a late acknowledger's task, under a prefix, an exchange and a separator of its own", async () => {
        const options = `task_acks_late=True, worker_prefetch_multiplier=1,
  task_queues=[Queue("gpu", Exchange("work"), routing_key="jobs.gpu")],
  broker_transport_options={"global_keyprefix": "app:", "sep": ":", "priority_steps": list(range(10))}`;
        const jobs = `send(countdown=30000); send(600); send(priority=5, exchange="work", routing_key="jobs.gpu"); send(priority=7)\n${WORK}`;
        const kill = startPython(python, script(options, jobs));
        onTestFinished(kill);
        const read = reader({ celery_acks_late: true, queue_prefix: "app:" });
        await until(read, {
          pending: 2,
          running: 1,
          upcoming: [{ jobs: 1 }],
          queue: [{ type: "gpu" }],
          notices: [],
        });

        await kill();
        expect(await read({}, 61)).toMatchObject({ pending: 3, running: 0, upcoming: [{ jobs: 1 }] });
        expect(await read({ celery_visibility_seconds: 7_200 }, 61)).toMatchObject({
          pending: 2,
          running: 1,
        });
      });

      it("does not call a task that was acknowledged early none, and names the cause", async () => {
        onTestFinished(startPython(python, script("", `send(600)\n${WORK}`)));
        await vi.waitFor(
          async () => expect(await redis.admin.exists("_kombu.binding.celery.pidbox")).toBe(1),
          60_000,
        );
        await until(reader({ queue_names: ["gpu"] }), {
          pending: 0,
          running: null,
          notices: [{ code: "early_ack", message: expect.stringContaining("task_acks_late") }],
        });
      });
    },
    hasModule(python, "celery") && program,
  );
}
