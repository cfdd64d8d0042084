import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { demandFlags } from "@/server/demand/flags";
import { createDemandSource } from "@/server/demand/source";
import { matchWorkers } from "@/server/instances/matching";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";

function run(script, env) {
  const child = spawn(process.execPath, [fileURLToPath(new URL(script, import.meta.url))], { env });
  onTestFinished(() => void child.kill());
  return child;
}

it("is a demand source whose workers are matched, drain, and are missed when they die", async () => {
  const folder = mkdtempSync(join(tmpdir(), "fleetwarden-example-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [banner] = await once(run("queue.mjs", { QUEUE_PORT: "0", SILENT_SECONDS: "3" }).stdout, "data");
  const demandUrl = String(banner).trim().replace("DEMAND_URL=", "");
  const QUEUE_URL = new URL(demandUrl).origin;
  const source = createDemandSource({ DEMAND_URL: demandUrl }, { fetch });
  const read = async () => {
    const reading = await source.read(new Date(), DEFAULT_SETTINGS);
    return { ...reading, ...demandFlags({ reading, stale: false }, 0) };
  };
  const eventually = () => expect.poll(read, { timeout: 60_000 });
  const addJobs = (count) => fetch(`${QUEUE_URL}/jobs?count=${count}`, { method: "POST" });

  await addJobs(5);
  expect(await read()).toMatchObject({ pending: 5, workersDead: true });

  const FLEETWARDEN_DRAIN_FILE = join(folder, "drain");
  const env = { QUEUE_URL, FLEETWARDEN_DRAIN_FILE, JOB_SECONDS: "0.02", VAST_CONTAINERLABEL: "C.9001" };
  const worker = run("worker.mjs", env);
  await eventually().toMatchObject({ pending: 0, running: 0, completedLast15m: 5, aliveWorkers: 1 });
  const rental = { id: 1, vastId: 9001, label: null, pinnedWorkerId: null };
  expect(matchWorkers([rental], (await read()).workers).byInstanceId.get(1)).toMatchObject({
    completedLast15m: 5,
  });

  await addJobs(10_000);
  await eventually().toMatchObject({ running: 1 });
  writeFileSync(FLEETWARDEN_DRAIN_FILE, "");
  await eventually().toMatchObject({ running: 0, demandQueued: true, aliveWorkers: 1 });

  worker.kill();
  expect(await once(worker, "exit")).toEqual([0, null]);
  await eventually().toMatchObject({ workersDead: true, workers: [] });
});
