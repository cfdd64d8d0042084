import { execFile, spawn } from "node:child_process";
import { appendFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import type { Setup } from "@/cli/core";
import { openWorkerListener, type WorkerListener } from "@/cli/http/workers";
import type { Context } from "@/server/context";
import { newLabel, workerToken } from "@/server/instances/identity";
import { readLogs } from "@/server/instances/logs";
import { createInstances } from "@/server/instances/save";
import { type TestCore, testCore } from "@/test/database";

const SCRIPT = join(import.meta.dirname, "fleetwarden-worker");
const PATIENTLY = { timeout: 60_000 };

let core: TestCore;
let listener: WorkerListener;
let folder: string;
let env: NodeJS.ProcessEnv;

beforeEach(async () => {
  core = await testCore();
  const label = newLabel(core);
  await createInstances(core, [
    { vastId: 123, label, managed: true, state: "loading", dollarsPerHour: 0.5, rentedAt: core.clock.now() },
  ]);
  const address = { FLEETWARDEN_WORKER_HOST: "127.0.0.1", FLEETWARDEN_WORKER_PORT: 0 };
  listener = await openWorkerListener({
    env: address,
    mode: "live",
    log: core.log,
    closers: { add() {} },
  } as unknown as Setup);
  folder = mkdtempSync(join(tmpdir(), "fleetwarden-worker-"));
  env = {
    PATH: process.env.PATH,
    FLEETWARDEN_WORKER_URL: `${listener.state().address}/`,
    FLEETWARDEN_WORKER_TOKEN: workerToken(core.installation, label),
    FLEETWARDEN_STATE_DIR: join(folder, "state dir"),
    FLEETWARDEN_INTERVAL_SECONDS: "0.2",
    VAST_CONTAINERLABEL: "C.123",
    MIN_RATE: "40",
  };
  return async () => {
    await listener.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
});

const serve = () => listener.serve(core as unknown as Context);
const instance = () => core.db.instance.findFirstOrThrow();
const pushed = async () =>
  (await readLogs(core, 1, { limit: 100_000 })).lines.map(({ source, text }) => `${source} ${text}`);

function run(args: string[], more: NodeJS.ProcessEnv = {}) {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(SCRIPT, args, { env: { ...env, ...more } }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

it("takes a machine through its start-up", async () => {
  serve();
  expect(await run(["register"])).toEqual({ status: 0, stdout: "1\n", stderr: "" });
  expect((await run(["param-done"])).status).toBe(0);
  expect((await run(["bench-done", "39.9"])).status).toBe(1);
  expect((await run(["bench-done", "61.5"])).status).toBe(0);
  expect((await run(["running"])).status).toBe(0);
  expect(await instance()).toMatchObject({
    state: "running",
    minJobsPerHour: 40,
    benchmarkJobsPerHour: 61.5,
  });
});

it("registers by itself, and waits for a listener that is not serving yet", async () => {
  expect(await run(["running"], { FLEETWARDEN_TRIES: "2" })).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("503"),
  });
  const waiting = run(["running"]);
  serve();
  expect((await waiting).status).toBe(0);
  expect((await instance()).state).toBe("running");
});

it("pushes each whole line once, through a backlog, a failed push, a rotation and a restart", async () => {
  serve();
  const log = join(folder, "my worker.log");
  const push = (more = {}) => run(["push", `app=${log}`, `absent=${log}.absent`], more);
  const backlog = Array.from({ length: 3_000 }, (_, index) => `${index} ${"é".repeat(50)}`);
  writeFileSync(log, `${backlog.join("\n")}\nhalf a`);
  await push();
  appendFileSync(log, " line\n");
  expect((await push({ FLEETWARDEN_WORKER_TOKEN: "fww_wrong" })).status).toBe(3);
  await push();
  await push();
  writeFileSync(log, "rotated\n");
  await push();
  writeFileSync(log, "written anew, and longer\n");
  expect((await push()).status).toBe(0);
  expect(await pushed()).toEqual(
    [...backlog, "half a line", "rotated", "written anew, and longer"].map((line) => `app ${line}`),
  );
});

it("follows the logs, and keeps the drain file in step", async () => {
  serve();
  const [log, drainFile] = [join(folder, "app.log"), join(folder, "drain")];
  const watcher = spawn(SCRIPT, ["watch", `app=${log}`], {
    env: { ...env, FLEETWARDEN_DRAIN_FILE: drainFile },
  });
  onTestFinished(() => void watcher.kill());
  writeFileSync(log, "started\n");
  await expect.poll(pushed, PATIENTLY).toEqual(["app started"]);
  expect((await run(["draining"])).status).toBe(1);

  await core.db.instance.updateMany({ data: { state: "draining" } });
  await expect.poll(() => existsSync(drainFile), PATIENTLY).toBe(true);
  expect((await run(["draining"])).status).toBe(0);
  await core.db.instance.updateMany({ data: { state: "running" } });
  await expect.poll(() => existsSync(drainFile), PATIENTLY).toBe(false);
  watcher.kill();
});

it("says what is wrong, at once, with a bad command or token", async () => {
  serve();
  const complaint = async (args: string[], more = {}) => {
    const { status, stderr } = await run(args, more);
    return `${status} ${stderr}`;
  };
  expect(await complaint(["register"], { FLEETWARDEN_WORKER_TOKEN: "fww_wrong" })).toMatch(
    /^3 .*401.*not a worker token/,
  );
  expect(await complaint(["register"], { FLEETWARDEN_WORKER_URL: "" })).toMatch(
    /^2 .*FLEETWARDEN_WORKER_URL is not set/,
  );
  expect(await complaint(["bench-done", '1,"x":2'])).toMatch(/^2 .*not a number/);
  expect(await complaint(["push", "app.log"])).toMatch(/^2 .*expected SOURCE=FILE/);
  expect(await complaint(["launch"])).toMatch(/^2 usage/);
});
