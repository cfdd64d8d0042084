import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Queue } from "bullmq";
import { it, type TestContext, vi } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { serveOnLoopback } from "@/sim/serve";
import { freePort } from "./postgres-server";
import { NOWHERE, Product } from "./product";
import { describeWith, findProgram } from "./programs";
import { startRedis } from "./redis-server";

const SLOW = { concurrent: true, timeout: 400_000 };
const EXAMPLE = join(PACKAGE_ROOT, "examples/bullmq");

function eventually(check) {
  return vi.waitFor(check, { timeout: 120_000, interval: 250 });
}

function isAlive(pid: number) {
  try {
    // A zombie counts as ended, since a container's first process may never reap it.
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function prepare({ onTestFinished, onTestFailed }: TestContext, args: string[], env = {}) {
  const redis = await startRedis();
  const tunnelPort = await freePort();
  const queue = new Queue("render", { connection: { url: redis.url } });
  const product = new Product({
    args: ["--rehearse", "--yes", "--queue-kind", "bullmq", ...args],
    env: {
      QUEUE_URL: redis.readOnlyUrl,
      FLEETWARDEN_TUNNELS: `${tunnelPort}:127.0.0.1:${redis.port}`,
      ...env,
    },
  });
  onTestFailed(() => console.error(product.stdout, product.stderr));
  onTestFinished(async () => {
    await Promise.all([product.remove(), queue.close()]);
    await redis.close();
  });
  const file = (name: string) => join(product.folder, name);
  return { redis, queue, product, file, tunnelled: `redis://127.0.0.1:${tunnelPort}` };
}

const isInstalled = findProgram("redis-server") && existsSync("/proc/self");

describeWith("redis-server, on Linux", isInstalled, "a rehearsal", () => {
  it(
    "serves the example's queue, touches nothing live, and lets jobs finish at the end",
    SLOW,
    async (context) => {
      const { expect } = context;
      const calls: { path: string; body: string }[] = [];
      const outside = await serveOnLoopback(async (request) => {
        calls.push({ path: new URL(request.url).pathname, body: await request.text() });
        return new Response("ok");
      });
      context.onTestFinished(outside.close);
      const { redis, queue, product, file, tunnelled } = await prepare(
        context,
        ["--settings", "fleet.yaml"],
        {
          VAST_API_KEY: "the-real-vast-key",
          VAST_URL: outside.origin,
          FLEETWARDEN_HEARTBEAT_URL: `${outside.origin}/heartbeat`,
          FLEETWARDEN_SLACK_URL: `${outside.origin}/slack`,
          DATABASE_URL: "postgres://nobody@127.0.0.1:9/live",
          UNRELATED: "not-for-the-worker",
        },
      );
      writeFileSync(
        file("fleet.yaml"),
        `worker_command: env >seen; node "${EXAMPLE}/worker.mjs"\nworker_onstart: touch onstart-ran\nworker_vars: {REDIS_URL: "${tunnelled}"}\n`,
      );
      const addJobs = (...args: string[]) =>
        promisify(execFile)(process.execPath, [join(EXAMPLE, "add-jobs.mjs"), ...args], {
          env: { ...process.env, REDIS_URL: redis.url },
        });
      await addJobs("12", "2");
      await product.start();
      expect(product.stdout).toMatch(/rehearsal.*spends nothing[\s\S]*skips worker_onstart/);
      expect(await (await product.api("GET", "/api/health")).json()).toMatchObject({
        mode: "sandbox",
        rehearsal: true,
      });

      for (const patch of [
        { worker_command: "touch hacked" },
        { worker_ready_command: "touch hacked" },
        { worker_onstart: "touch hacked" },
        { worker_env: { NODE_OPTIONS: "--require ./hacked.js" } },
        { worker_vars: { PATH: "/hacked" } },
      ]) {
        const reply = await product.api("PATCH", "/api/settings", patch);
        expect([reply.status, (await reply.json()).code]).toEqual([409, "fixed_in_rehearsal"]);
      }
      expect((await product.api("PATCH", "/api/settings", { max_instances: 2 })).status).toBe(200);
      expect((await product.api("GET", "/api/backup")).status).toBe(409);
      await product.api("POST", "/api/alerts/test", {});

      await eventually(() => expect(product.stdout).toContain("The worker finishes its job on TERM"));
      expect((await product.run(["status", "--rehearse"])).stdout).toMatch(
        /rehearsal[\s\S]*finishes its job on TERM/,
      );
      await eventually(async () => expect(await queue.getCompletedCount()).toBe(12));
      await addJobs("1", "6");
      await eventually(async () => expect(await queue.getActiveCount()).toBe(1));
      expect(await product.stop("SIGINT")).toBe(0);

      expect((await queue.getCompleted()).map((job) => job.attemptsStarted)).toEqual(Array(13).fill(1));
      expect(readFileSync(file("seen"), "utf8")).not.toMatch(
        /the-real-vast-key|UNRELATED|QUEUE_URL|DATABASE_URL|SLACK/,
      );
      expect(existsSync(file("onstart-ran"))).toBe(false);
      expect(readdirSync(product.dataDir)).toEqual(["rehearsal"]);
      expect(new Set(calls.map(({ path }) => path))).toEqual(new Set(["/slack"]));
      for (const { body } of calls) expect(body).toContain("Rehearsal · ");
    },
  );

  it(
    "says that a worker drops its job on TERM, and leaves no process when it is killed",
    SLOW,
    async (context) => {
      const { expect } = context;
      const { redis, queue, product, file } = await prepare(context, ["--worker-command", "node worker.mjs"]);
      // This worker's child leaves the process group, as RQ's does.
      const worker = (onTerm: string) => `
      import { spawn } from "node:child_process";
      import { appendFileSync } from "node:fs";
      import { createRequire } from "node:module";
      const { Worker } = createRequire(${JSON.stringify(import.meta.url)})("bullmq");
      new Worker("render", () => new Promise(() => {
        const child = spawn("sleep", ["600"], { detached: true });
        appendFileSync("pids", process.pid + "\\n" + child.pid + "\\n");
        process.on("exit", () => child.kill());
      }), { connection: { url: "${redis.url}" } });
      process.on("SIGTERM", () => { ${onTerm} });`;
      writeFileSync(file("worker.mjs"), worker("process.exit(0)"));
      await queue.addBulk(Array(8).fill({ name: "frame", data: {} }));
      await product.start();
      await product.api("PATCH", "/api/settings", { max_instances: 1 });
      const pids = () => readFileSync(file("pids"), "utf8").trim().split("\n").map(Number);
      await eventually(() => expect(pids().length).toBeGreaterThan(0));
      // The next worker to start ignores TERM.
      writeFileSync(file("worker.mjs"), worker(""));

      await eventually(() => expect(product.stdout).toContain("The worker does not finish its job on TERM"));
      const doctor = await product.run(["doctor"]);
      expect(doctor).toMatchObject({
        status: 1,
        stdout: expect.stringMatching(/FAIL +Finishing a job on TERM/),
      });

      await eventually(() => expect(pids().filter(isAlive).length).toBeGreaterThan(1));
      await product.stop("SIGKILL");
      await eventually(() => expect(pids().filter(isAlive)).toEqual([]));
    },
  );

  it("refuses to start without consent, a command or a queue", SLOW, async ({ expect, onTestFinished }) => {
    const product = new Product({ env: { DEMAND_URL: NOWHERE } });
    onTestFinished(() => product.remove());
    const refusal = async (args: string[], env = {}) => {
      const { status, stderr } = await product.run(args, env);
      expect(status).toBe(1);
      return stderr;
    };
    const start = ["start", "--rehearse", "--worker-command", "true"];
    expect(await refusal(start)).toMatch(/real jobs[\s\S]*add --yes/);
    expect(await refusal([...start, "--yes"], { DEMAND_URL: undefined })).toContain("Set QUEUE_URL");
    expect(await refusal(["start", "--rehearse", "--yes"])).toContain("Give --worker-command");
    expect(await refusal(["start", "--worker-command", "true"])).toContain("only for --rehearse");
    expect(existsSync(product.dataDir)).toBe(false);
  });
});
