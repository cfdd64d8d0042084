import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Queue } from "bullmq";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { freePort } from "@/test/postgres-server";
import { GENERATIONS } from "@/test/queue-programs";
import { openQueue } from "@/test/queues";
import { describeRedis } from "@/test/redis";
import { startRedis } from "@/test/redis-server";
import { queueSource } from "./source";

const BULLMQ = { queue_kind: "bullmq" };

it.each([
  ["redis://127.0.0.1:9", null, "queue_kind is not. Set it to bullmq or celery or rq."],
  ["postgres://127.0.0.1:9/jobs", null, "Set it to sql."],
  ["amqp://me:hunter2@127.0.0.1:9", "rabbitmq", "the management plugin's address"],
  ["redis://me:hunter2/x@127.0.0.1:9", "rq", "percent-encoded"],
  ["redis://127.0.0.1:9/jobs", "rq", "a database's number"],
])("says what is wrong with %s and queue_kind %s", async (url, queue_kind, cause) => {
  const message = await openQueue(url, { queue_kind })().catch((error) => error.message);
  expect(message).toContain(cause);
  expect(message).not.toContain("hunter2");
});

async function fill(port, name, jobs, db = 0) {
  const queue = new Queue(name, { connection: { host: "127.0.0.1", port, db } });
  await queue.addBulk(Array.from({ length: jobs }, () => ({ name: "job", data: {} })));
  await queue.close();
}

for (const { generation, redis: program } of GENERATIONS) {
  async function anotherRedis(args = [], port = 0) {
    const server = await startRedis({ program, args, port });
    onTestFinished(server.close);
    return server;
  }

  describeRedis(
    `${generation} Redis`,
    (redis) => {
      const at = (user, path = "") => `redis://${user}@127.0.0.1:${redis.port}${path}`;
      beforeEach(async () => {
        await redis.admin.flushall();
      });

      it("follows a change of kind or names at once", async () => {
        await fill(redis.port, "render", 2);
        await fill(redis.port, "mail", 5);
        const read = openQueue(redis.readOnlyUrl, BULLMQ);
        expect((await read()).pending).toBe(7);
        expect((await read({ queue_names: ["render", "render"] })).pending).toBe(2);
        expect(await read({ queue_kind: "rq" })).toMatchObject({
          pending: 0,
          notices: [{ code: "no_queues" }],
        });
        await fill(redis.port, "new", 1);
        expect((await read()).pending).toBe(8);
      });

      it("closes the connection of a pool that has gone, and no other", async () => {
        const source = queueSource(redis.readOnlyUrl, { fetch });
        onTestFinished(() => source.close());
        const connections = async () => (await redis.admin.client("LIST")).trim().split("\n").length;
        await expect.poll(connections).toBe(1);
        for (const pool of ["a", "b"])
          await source.read(new Date(), { ...DEFAULT_SETTINGS, ...BULLMQ }, { pool, except: [] });
        expect(await connections()).toBe(3);
        source.forget("a");
        await expect.poll(connections).toBe(2);
      });

      it("refuses a name that looks misspelt for ten minutes, and then takes it as an unused queue", async () => {
        await fill(redis.port, "gpu-1", 2);
        const read = openQueue(redis.readOnlyUrl, { ...BULLMQ, queue_names: ["gpu-2"] });
        const notices = [{ code: "unknown_name", message: expect.stringContaining('Did you mean "gpu-1"?') }];
        await expect(read()).rejects.toThrow('Did you mean "gpu-1"?');
        await expect(read({}, 9)).rejects.toThrow('Did you mean "gpu-1"?');
        expect(await read({}, 11)).toMatchObject({ pending: 0, notices });
        await fill(redis.port, "gpu-2", 3);
        expect(await read()).toMatchObject({ pending: 3, notices: [] });
      });

      it("goes on reading beside an unknown name, and where no name is near", async () => {
        await fill(redis.port, "render", 2);
        await fill(redis.port, "encode", 1);
        const read = openQueue(redis.readOnlyUrl, BULLMQ);
        const noticeOf = (text) => [{ message: expect.stringContaining(text) }];
        expect(await read({ queue_names: ["render", "encdoe"] })).toMatchObject({
          pending: 2,
          notices: noticeOf('mean "encode"'),
        });
        expect(await read({ queue_names: ["thumbnails"] })).toMatchObject({
          pending: 0,
          notices: noticeOf('has "encode", "render"'),
        });
      });

      it("signs in with an encoded password, and never reads another database than the one named", async () => {
        await fill(redis.port, "render", 4, 2);
        await redis.admin.acl("SETUSER", "odd", "on", ">p@ss:/#%", "~bull:*", "+@read", "+select");
        await redis.admin.acl("SETUSER", "narrow", "on", ">password", "~*", "+@read");
        const read = (url) => openQueue(url, BULLMQ)();
        expect((await read(at(`odd:${encodeURIComponent("p@ss:/#%")}`, "/2"))).pending).toBe(4);
        await expect(read(at("narrow:password", "/2"))).rejects.toThrow("needs `+@read +select`");
        await expect(read(`${redis.url}/99`)).rejects.toThrow("no database with the number");
        await expect(read(at("odd:wrong"))).rejects.toThrow("refused the user name or password");
      });

      it("names a missing password, and recovers by itself when the server returns", async () => {
        const port = await freePort();
        const read = openQueue(`redis://:sesame@127.0.0.1:${port}`, BULLMQ);
        await expect(read()).rejects.toThrow("ECONNREFUSED");
        const server = await anotherRedis(["--requirepass", "sesame"], port);
        await vi.waitFor(read, 30_000);
        await expect(openQueue(server.url, BULLMQ)()).rejects.toThrow("asks for a password");
      });

      it("speaks TLS, and trusts a self-signed certificate only when told to", async () => {
        const folder = mkdtempSync(join(tmpdir(), "fleetwarden-tls-"));
        onTestFinished(() => rmSync(folder, { recursive: true }));
        const [key, cert, port] = [join(folder, "key"), join(folder, "cert"), await freePort()];
        const request =
          "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost".split(" ");
        execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "pipe" });
        const server = await anotherRedis([
          "--tls-port",
          `${port}`,
          "--tls-key-file",
          key,
          "--tls-cert-file",
          cert,
          "--tls-auth-clients",
          "no",
        ]);
        await fill(server.port, "render", 2);
        const read = (url) => openQueue(url, BULLMQ)();
        expect((await read(`rediss://127.0.0.1:${port}/0?ssl_cert_reqs=CERT_NONE`)).pending).toBe(2);
        await expect(read(`rediss://127.0.0.1:${port}`)).rejects.toThrow("certificate is not trusted");
        await expect(read(`redis://127.0.0.1:${port}`)).rejects.toThrow("use rediss://");
      });

      it("follows a queue to its node in a cluster, and never takes one node's lack of queues for none", async () => {
        const busPorts = [await freePort(), await freePort()];
        const [first, second] = await Promise.all(
          busPorts.map((port) => anotherRedis(["--cluster-enabled", "yes", "--cluster-port", `${port}`])),
        );
        await first.admin.call("CLUSTER", "ADDSLOTS", 0);
        await second.admin.call("CLUSTER", "ADDSLOTSRANGE", 1, 16_383);
        await first.admin.call("CLUSTER", "MEET", "127.0.0.1", second.port, busPorts[1]);
        for (const { admin } of [first, second]) {
          await vi.waitFor(async () => expect(await admin.cluster("INFO")).toContain("state:ok"), 60_000);
        }
        await fill(second.port, "{render}", 3);
        const read = openQueue(first.readOnlyUrl, BULLMQ);
        expect((await read({ queue_names: ["{render}"] })).pending).toBe(3);
        await expect(read()).rejects.toThrow("Name the ones to serve");
      });

      it("sends no more commands for many keys than for fewer, once it has found the queues", async () => {
        await fill(redis.port, "render", 1);
        const read = openQueue(redis.readOnlyUrl, BULLMQ);
        const scansWith = async (keys) => {
          await redis.admin.eval(`for n = 1, ${keys} do redis.call("SET", "key:" .. n, 1) end`, 0);
          await read();
          await redis.admin.config("RESETSTAT");
          expect((await read()).pending).toBe(1);
          return /cmdstat_scan:calls=(\d+)/.exec(await redis.admin.info("commandstats"))[1];
        };
        expect([await scansWith(30_000), await scansWith(90_000)]).toEqual(["10", "10"]);
      });
    },
    program ?? false,
  );
}
