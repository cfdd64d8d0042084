import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { describeWith } from "@/test/programs";
import { GENERATIONS, hasModule, runPython, startPython } from "@/test/queue-programs";
import { openQueue } from "@/test/queues";
import { startRabbit } from "@/test/rabbitmq-server";

for (const { generation, python, rabbitmq, path } of GENERATIONS) {
  describeWith("RabbitMQ and pika", rabbitmq && hasModule(python, "pika"), `${generation} RabbitMQ`, () => {
    let server: Awaited<ReturnType<typeof startRabbit>>;
    const script = (code) => `
import pika, time
channel = pika.BlockingConnection(pika.URLParameters("amqp://guest:guest@127.0.0.1:${server.amqpPort}/team%2Fa")).channel()
def fill(queue, jobs, kind="classic"):
  channel.queue_declare(queue, durable=True, arguments={"x-queue-type": kind})
  for _ in range(jobs): channel.basic_publish("", queue, "job", pika.BasicProperties(timestamp=int(time.time()) - 300))
def work(queue, finish, **options):
  for method, _, _ in channel.consume(queue, **options):
    if method.delivery_tag <= finish: channel.basic_ack(method.delivery_tag)
${code}`;
    const address = (path = "/team%2Fa", user = "reader:p%40ss") =>
      `http://${user}@127.0.0.1:${server.httpPort}${path}`;
    const reader = (names, url = address()) => openQueue(url, { queue_kind: "rabbitmq", queue_names: names });
    const until = (read, expected) =>
      vi.waitFor(async () => expect(await read()).toMatchObject(expected), {
        timeout: 60_000,
        interval: 500,
      });

    beforeAll(async () => {
      server = await startRabbit(rabbitmq, path);
      await server.admin("PUT", "vhosts/team%2Fa", {});
      await server.admin("PUT", "users/reader", { password: "p@ss", tags: "management" });
      await server.admin("PUT", "users/worker", { password: "p@ss", tags: "" });
      await server.admin("PUT", "permissions/team%2Fa/reader", { configure: "^$", write: "^$", read: "^$" });
      await runPython(
        python,
        script(`fill("gpu jobs", 5); fill("log", 9, "stream"); fill("empty", 0); channel.close()`),
      );
      return server.close;
    });

    it("finds the queues, without streams, at each form of address", async () => {
      const expected = {
        pending: 5,
        running: 0,
        oldestPendingSeconds: expect.closeTo(330, -2.2),
        queue: [{ type: "empty", pending: 0 }, { type: "gpu jobs" }],
      };
      for (const path of [
        "/team%2Fa",
        "/team/a/",
        "",
        "/api",
        "/api/queues/team%2Fa",
        "/#/queues/team%2Fa/empty",
      ]) {
        await until(reader([], address(path)), expected);
      }
    });

    it.each(["classic", "quorum"])(
      "follows a %s queue's jobs, and a dead worker's back to waiting",
      async (kind) => {
        const jobs = `fill("${kind}", 10, "${kind}"); channel.basic_qos(prefetch_count=2); work("${kind}", 3)`;
        const kill = startPython(python, script(jobs));
        onTestFinished(kill);
        await until(reader([kind]), { pending: 5, running: 2, completedLast15m: 3, notices: [] });
        await kill();
        await until(reader([kind]), { pending: 7, running: 0 });
      },
    );

    it("names a worker that hides its jobs or hoards them", async () => {
      onTestFinished(startPython(python, script(`fill("auto", 2); work("auto", 0, auto_ack=True)`)));
      onTestFinished(startPython(python, script(`fill("greedy", 4); work("greedy", 0)`)));
      await until(reader(["auto"]), { pending: 0, running: null, notices: [{ code: "early_ack" }] });
      await until(reader(["greedy"]), { pending: 0, running: 4, notices: [{ code: "hoarding" }] });
    });

    it("does not take a job for finished when a worker that hides it unsubscribes, or polls", async () => {
      const read = reader(["leaving"]);
      const kill = startPython(python, script(`fill("leaving", 1); work("leaving", 0, auto_ack=True)`));
      onTestFinished(kill);
      await until(read, { pending: 0, running: null });
      await kill();
      await runPython(
        python,
        script(
          `fill("leaving", 1); fill("polled", 2); channel.basic_get("polled", auto_ack=True); channel.close()`,
        ),
      );
      await until(read, { pending: 1, running: null });
      await until(reader(["polled"]), { pending: 1, running: null, notices: [{ code: "early_ack" }] });
    });

    it("knows a Celery worker, and counts its tasks only once late acknowledgement is confirmed", async () => {
      const worker = `
from celery import Celery
Celery(broker="amqp://guest:guest@127.0.0.1:${server.amqpPort}/team%2Fa").worker_main(
  ["worker", "-Q", "tasks", "-P", "solo", "--without-mingle", "--without-gossip"])`;
      onTestFinished(startPython(python, worker));
      const read = reader(["tasks"]);
      await until(read, { running: null, notices: [{ message: expect.stringContaining("task_acks_late") }] });
      expect(await read({ celery_acks_late: true })).toMatchObject({ running: 0 });
    });

    it("names a misspelt queue or virtual host, a refused password and a missing tag", async () => {
      await expect(reader(["gpu-jobs"])()).rejects.toThrow('Did you mean "gpu jobs"?');
      await expect(reader([], address("/team"))()).rejects.toThrow('no virtual host "team". It has "team/a"');
      await expect(reader([], address("", "reader:wrong"))()).rejects.toThrow(
        "refused the user name or password",
      );
      await expect(reader([], address("", "worker:p%40ss"))()).rejects.toThrow("needs the `management`");
    });
  });
}
