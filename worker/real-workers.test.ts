import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { it, type TestContext } from "vitest";
import { describeWith } from "@/test/programs";
import { describeRedis } from "@/test/redis";
import { launchLocally } from "@/test/rental";

const PATIENTLY = { timeout: 100_000, interval: 200 };
const PYTHON = "/usr/bin/python3";

// In each queue two jobs wait. A job notes its start, works until the test lets it go, and notes its end.
const BULLMQ = `
const { appendFileSync, existsSync } = require("node:fs");
const { Queue, Worker } = require(${JSON.stringify(join(import.meta.dirname, "../node_modules/bullmq"))});
const connection = { url: process.env.REDIS_URL };
new Queue("drained", { connection }).addBulk([{ name: "a" }, { name: "b" }]);
const worker = new Worker("drained", async () => {
  appendFileSync("events", "start\\n");
  while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 100));
  appendFileSync("events", "end\\n");
}, { connection });
process.once("SIGTERM", () => worker.close().then(() => process.exit(0)));`;

const JOB = `
import os, time
def work():
    print("start", file=open("events", "a"), flush=True)
    while not os.path.exists("go"): time.sleep(0.1)
    print("end", file=open("events", "a"), flush=True)
`;

const CELERY = `${JOB}
from celery import Celery
app = Celery("tasks", broker=os.environ["REDIS_URL"])
app.conf.update(task_acks_late=True, worker_prefetch_multiplier=1)
work = app.task(work)
`;

describeRedis("real workers under the supervisor", (redis) => {
  /** The first job outlasts the TERM by some seconds, in which a second TERM, or one to a child, would end it. */
  async function drainMidJob(
    test: TestContext,
    onstart: string,
    command: string,
    files: Record<string, string>,
  ) {
    const env = { REDIS_URL: redis.url, npm_config_update_notifier: "false" };
    const settings = { worker_onstart: onstart, worker_command: command };
    const rental = launchLocally(test, settings, { env, files });
    await test.expect
      .poll(() => [rental.read("events"), rental.status().state], PATIENTLY)
      .toEqual(["start\n", "ready"]);
    rental.hold(true);
    await test.expect.poll(() => rental.status().state, PATIENTLY).toBe("finishing");
    await new Promise((resolve) => setTimeout(resolve, 6_000));
    test.expect(rental.status().state).toBe("finishing");
    rental.write("go", "");
    await test.expect
      .poll(() => rental.status(), PATIENTLY)
      .toMatchObject({ state: "ended", exit_status: 0, died_on_term: false });
    test.expect(rental.read("events"), rental.log()).toBe("start\nend\n");
  }

  it.concurrent("BullMQ, behind npm, finishes its job and takes no other", (test) =>
    drainMidJob(test, "", "npm start", {
      "worker.js": BULLMQ,
      "package.json": JSON.stringify({ scripts: { start: "node worker.js" } }),
    }));

  const hasPython =
    spawnSync(PYTHON, [
      "-c",
      "from importlib.util import find_spec as f; exit(not (f('celery') and f('rq')))",
    ]).status === 0;
  describeWith("Celery and RQ", hasPython, "in Python", () => {
    it.concurrent("Celery, in a pipeline, keeps its pool until the job is done", (test) =>
      drainMidJob(
        test,
        `${PYTHON} -c 'import tasks; tasks.work.delay(); tasks.work.delay()'`,
        `cd . && ${PYTHON} -m celery -A tasks worker -c 1 --without-mingle --without-gossip 2>&1 | tee celery.log`,
        { "tasks.py": CELERY },
      ));

    it.concurrent("RQ, behind a script, keeps its work horse", (test) =>
      drainMidJob(
        test,
        `for n in 1 2; do ${PYTHON} -m rq.cli enqueue -u "$REDIS_URL" jobs.work; done`,
        "./run.sh",
        {
          "jobs.py": JOB,
          "run.sh": `#!/bin/bash\nset -e\n${PYTHON} -m rq.cli worker -u "$REDIS_URL"\necho done\n`,
        },
      ));
  });
});
