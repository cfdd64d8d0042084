import * as bullmq6 from "bullmq";
import * as bullmq5 from "bullmq5";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { openQueue } from "@/test/queues";
import { describeRedis } from "@/test/redis";
import { queueSource } from "./source";

describeRedis("BullMQ", (redis) => {
  beforeEach(async () => {
    await redis.admin.flushall();
  });

  describe.each([
    [5, bullmq5],
    [6, bullmq6],
  ])("version %i", (_version, { Queue, Worker, FlowProducer }) => {
    function open(Class, ...args) {
      const options = { connection: { host: "127.0.0.1", port: redis.port }, ...args.pop() };
      const made = new Class(...args, options);
      onTestFinished(() => made.close(true));
      return made;
    }
    const queueOf = (name, options = {}) => open(Queue, name, options);
    const workerOf = (name, options = {}) => open(Worker, name, null, { autorun: false, ...options });
    const reader = (settings = {}) => openQueue(redis.readOnlyUrl, { queue_kind: "bullmq", ...settings });
    const jobs = (count, opts = {}) => Array.from({ length: count }, () => ({ name: "job", data: {}, opts }));
    const ago = (seconds) => Date.now() - seconds * 1_000;
    async function finish(worker, count) {
      for (let done = 0; done < count; done++) {
        await (await worker.getNextJob("token")).moveToCompleted("done", "token", false);
      }
    }

    it("leaves out the queues that other pools name", async () => {
      await queueOf("render").addBulk(jobs(2));
      await queueOf("chat").addBulk(jobs(5));
      const source = queueSource(redis.readOnlyUrl, { fetch });
      onTestFinished(() => source.close());
      const settings = { ...DEFAULT_SETTINGS, queue_kind: "bullmq" };
      expect(await source.read(new Date(), settings, { pool: "default", except: ["chat"] })).toMatchObject({
        pending: 2,
      });
    });

    it("counts waiting, running, completed and delayed jobs for a user that may only read", async () => {
      const queue = queueOf("render");
      const worker = workerOf("render");
      await queue.addBulk([...jobs(2), ...jobs(1, { removeOnComplete: true }), ...jobs(1)]);
      await finish(worker, 3);
      await worker.getNextJob("token");
      await queue.addBulk([
        ...jobs(4, { timestamp: ago(300) }),
        ...jobs(2, { priority: 3 }),
        ...jobs(1, { delay: 1_000, timestamp: ago(60) }),
        ...jobs(5, { delay: 3_000_000 }),
      ]);

      const reading = await reader({ queue_names: ["render"] })();
      expect(reading).toMatchObject({
        pending: 7,
        running: 1,
        completedLast15m: 3,
        workers: null,
        notices: [],
      });
      expect(reading.oldestPendingSeconds).toBeCloseTo(300, -2);
      expect(reading.upcoming).toEqual([{ inSeconds: expect.closeTo(3_000, -2), jobs: 5 }]);
      expect(reading.queue).toMatchObject([{ type: "render", pending: 7, running: 1 }]);
    });

    it("does not count the marker that an older producer leaves beside a delayed job", async () => {
      await queueOf("render").addBulk(jobs(1, { delay: 3_000_000 }));
      await redis.admin.lpush("bull:render:wait", `0:${Date.now() + 3_000_000}`);
      expect(await reader()()).toMatchObject({
        pending: 0,
        oldestPendingSeconds: null,
        upcoming: [{ jobs: 1 }],
      });
    });

    it("takes a dead worker's job as waiting", async () => {
      await queueOf("render").addBulk(jobs(1, { timestamp: ago(500) }));
      await workerOf("render", { lockDuration: 50 }).getNextJob("token");
      const read = reader();
      await vi.waitFor(async () => expect(await read()).toMatchObject({ pending: 1, running: 0 }), 30_000);
      expect((await read()).oldestPendingSeconds).toBeCloseTo(500, -2);
    });

    it("finds the oldest job among priorities, and does not count a delay as waiting", async () => {
      const queue = queueOf("render");
      await queue.addBulk([...jobs(2, { delay: 7_000_000, timestamp: ago(7_200) })]);
      await workerOf("render").getNextJob("token");
      expect((await reader()()).oldestPendingSeconds).toBeCloseTo(200, -2);

      await queue.addBulk([
        ...jobs(1, { priority: 5, timestamp: ago(900) }),
        ...[1, 5, 9].flatMap((priority) => jobs(3, { priority })),
      ]);
      expect((await reader()()).oldestPendingSeconds).toBeCloseTo(900, -2);
    });

    it("leaves out a parent until its children are done", async () => {
      const child = { name: "child", queueName: "render" };
      await open(FlowProducer, {}).add({ name: "parent", queueName: "render", children: [child, child] });
      expect((await reader()()).pending).toBe(2);
    });

    it("rents nothing for a paused queue, says so, and still counts its running job", async () => {
      const queue = queueOf("render");
      await queue.addBulk([...jobs(4), ...jobs(1, { delay: 600_000 })]);
      await workerOf("render").getNextJob("token");
      await queue.pause();
      const read = reader();
      expect(await read()).toMatchObject({
        pending: 0,
        running: 1,
        oldestPendingSeconds: null,
        upcoming: [],
        notices: [{ code: "paused", message: expect.stringMatching(/"render" is paused.*3 waiting jobs/) }],
      });
      await queue.resume();
      expect(await read()).toMatchObject({ pending: 3, notices: [] });
    });

    it.each([
      ["kept", {}, {}, 3],
      ["removed, with metrics", { removeOnComplete: true }, { metrics: { maxDataPoints: 60 } }, 3],
      ["removed", { removeOnComplete: true }, {}, null],
      ["kept only in part", { removeOnComplete: 2 }, {}, null],
    ])(
      "counts completed jobs that are %s behind a flood of events",
      async (_how, opts, options, completed) => {
        const queue = queueOf("render");
        await queue.addBulk(jobs(3, opts));
        await finish(workerOf("render", options), 3);
        await queue.addBulk(jobs(510));
        expect((await reader()()).completedLast15m).toBe(completed);
        expect((await reader()({}, 16)).completedLast15m).toBe(0);
      },
    );

    it("finds queues under any prefix and with hash tags, and keeps to the prefix that is set", async () => {
      await queueOf("{render}").addBulk(jobs(1));
      await queueOf("encode", { prefix: "{app}:prod" }).addBulk(jobs(2));
      await redis.admin.set("user:7:meta", "another program's");
      const read = reader();
      expect((await read()).queue.map(({ type }) => type)).toEqual(["{render}", "{app}:prod:encode"]);
      expect((await read({ queue_prefix: "{app}:prod" })).queue).toMatchObject([
        { type: "encode", pending: 2 },
      ]);
      await expect(read({ queue_names: ["encode"] })).rejects.toThrow('Did you mean "{app}:prod:encode"?');
      expect((await read({ queue_names: ["{app}:prod:encode", "{render}"] })).pending).toBe(3);
    });
  });
});
