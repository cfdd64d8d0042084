import { expect, it } from "vitest";
import { testCore } from "@/test/database";
import { operatorSettings } from "./mask";
import { readSettings } from "./read";
import { updateSettings } from "./update";

it("stores a change, null included, with who made it", async () => {
  const core = await testCore();
  await updateSettings(core, { max_dollars_per_day: 40, tick_seconds: 20 }, "operator:ops");
  await updateSettings(core, { max_dollars_per_day: null }, "operator");
  expect(await readSettings(core)).toMatchObject({ max_dollars_per_day: null });
  expect(await core.db.settingChange.findMany({ orderBy: { id: "asc" } })).toMatchObject([
    { key: "max_dollars_per_day", before: null, after: 40, actor: "operator:ops" },
    { key: "max_dollars_per_day", before: 40, after: null, actor: "operator" },
  ]);
});

it.each([
  [{ max_instances: -1 }, /max_instances/],
  [{ max_instance: 3 }, /max_instance: there is no such setting/],
  [{ constructor: 3 }, /no such setting/],
  [{ offer_filter: "gpu_ram>>12" }, /offer_filter/],
  [{ min_instances: 30 }, /above max_instances/],
  [{ worker_onstart: "a\u0000b" }, /NUL/],
  [{ worker_env: { KEY: "[redacted]" } }, /worker_env.KEY/],
])("refuses %j by name, and applies nothing of the patch", async (patch, message) => {
  const core = await testCore();
  await expect(updateSettings(core, { paused: true, ...patch }, "operator")).rejects.toThrow(message);
  expect((await readSettings(core)).paused).toBe(false);
});

it("never shows a worker's secret, and keeps it when the masked value comes back", async () => {
  const core = await testCore();
  const saved = await updateSettings(
    core,
    { worker_env: { PAVAIL: "tunnel-secret-1", RUST_LOG: "info" } },
    "operator",
  );
  const { worker_env } = operatorSettings(saved);
  const again = await updateSettings(core, { worker_env: { ...worker_env, RUST_LOG: "debug" } }, "operator");
  expect(again.worker_env).toEqual({ PAVAIL: "tunnel-secret-1", RUST_LOG: "debug" });
  expect(JSON.stringify([worker_env, await core.db.settingChange.findMany()])).not.toContain(
    "tunnel-secret-1",
  );
});

it("moves the defaults with the workload and the command, but no value that the operator set", async () => {
  const core = await testCore();
  await updateSettings(core, { worker_disk_gb: 250 }, "operator");
  const moved = await updateSettings(core, { workload: "generic", worker_command: "work" }, "operator");
  expect(moved).toEqual(await readSettings(core));
  expect(moved).toMatchObject({ worker_disk_gb: 250, worker_processes: [], max_unattended_minutes: 120 });

  await updateSettings(core, { max_unattended_minutes: null }, "operator", ["worker_disk_gb"]);
  expect(await readSettings(core)).toMatchObject({ worker_disk_gb: 60, max_unattended_minutes: null });
});

it.each([
  ["curio", "generic", 60],
  ["generic", "curio", 250],
])("takes a %s export whole, and pins none of its defaults", async (workload, other, diskGb) => {
  const exported = await updateSettings(await testCore(), { workload, startup_minutes: 7 }, "operator");
  const core = await testCore();
  expect((await readSettings(core)).startup_minutes).toBe(50);
  expect(await updateSettings(core, exported, "operator")).toEqual(exported);

  const moved = await updateSettings(core, { workload: other, worker_command: "work" }, "operator");
  expect(moved).toMatchObject({ startup_minutes: 7, worker_disk_gb: diskGb, max_unattended_minutes: 120 });
});
