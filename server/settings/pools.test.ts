import { expect, it } from "vitest";
import { testCore } from "@/test/database";
import { namedByOthers } from "./pool-queues";
import { finishDeletion, readPools } from "./pools";
import { readSettings } from "./read";
import { changeSettings, updateSettings } from "./update";

const put = async (core, pool, set) =>
  (await changeSettings(core, [{ pool, set, action: "put" }], "operator")).find(({ name }) => name === pool);

it("inherits the top-level choices, but not the minimum, the queues, or what belongs to another image", async () => {
  const core = await testCore();
  const launch = { worker_command: "run", worker_env: { KEY: "a-long-secret" }, worker_vars: { A: "1" } };
  const top = { ...launch, min_instances: 2, priority: 3, max_instances: 5, jobs_per_hour: 7 };
  await updateSettings(core, top, "operator");
  await put(core, "same", { queue_names: ["a"], max_instances: 9, max_dollars_per_day: 4 });
  await put(core, "own", { queue_names: ["b"], worker_image: "b:1", workload: "generic", priority: -1 });

  const pools = await readPools(core);
  const [, own, same] = pools;
  expect(pools.map(({ name, priority }) => `${name} ${priority}`)).toEqual(["default 3", "own -1", "same 0"]);
  expect(same.settings).toMatchObject({
    ...launch,
    min_instances: 0,
    max_instances: 5,
    max_dollars_per_day: 4,
  });
  expect(own.settings).toMatchObject({ worker_command: null, max_unattended_minutes: null });
  expect(own.settings).toMatchObject({ jobs_per_hour: 7, worker_disk_gb: 60 });
  expect([own.settings.worker_env, own.settings.worker_vars]).toEqual([{}, {}]);
  expect(namedByOthers(pools[0], pools, core.config.queueSources)).toEqual(["b", "a"]);
});

it("refuses what a pool may not be, and stores nothing of it", async () => {
  const core = await testCore();
  core.config = { ...core.config, tunnels: [{ rentalPort: 6379, host: "127.0.0.1", port: 9 }] };
  await updateSettings(core, { worker_env: { KEY: "a-long-secret" } }, "operator");
  await put(core, "batch", { queue_names: ["a"] });
  const before = await readPools(core);
  for (const [name, set, message] of [
    ["Big_one", {}, /cannot name a pool/],
    ["default", {}, /cannot be replaced/],
    ["b", { queue_names: ["a"] }, /b and batch would both serve "a"/],
    ["b", { queue_names: [] }, /QUEUE_URL_B/],
    ["b", { paused: true }, /paused: it holds for the whole fleet/],
    ["b", { min_instances: 3, max_instances: 2 }, /above max_instances/],
    ["b", { offer_filter: "gpu_ram>>1" }, /offer_filter/],
    ["b", { tunnel_ports: [5432] }, /no port 5432/],
    ["b", { worker_vars: { KEY: "plain" } }, /in worker_env too/],
    ["b", { worker_image: "b:1", worker_env: { KEY: "[redacted]" } }, /enter its value/],
  ]) {
    await expect(put(core, name, { queue_names: ["z"], ...set })).rejects.toThrow(message);
  }
  await expect(updateSettings(core, { queue_names: ["a"] }, "operator")).rejects.toThrow(/both serve "a"/);
  const rehearsal = { ...core, config: { ...core.config, rehearsal: true } };
  await expect(put(rehearsal, "b", { queue_names: ["z"], worker_command: "sh" })).rejects.toThrow(
    /rehearsal/,
  );
  expect(await readPools(core)).toEqual(before);
});

it("lets pools swap queues in one step, or use one name at two addresses, and still pause when they clash", async () => {
  const core = await testCore();
  await put(core, "a", { queue_names: ["x"] });
  await put(core, "b", { queue_names: ["y"] });
  const swap = [
    { pool: "a", set: { queue_names: ["y"] } },
    { pool: "b", set: { queue_names: ["x"] } },
  ];
  expect((await changeSettings(core, swap, "operator"))[1].settings.queue_names).toEqual(["y"]);
  const queueSources = { shared: "DEMAND_URL", own: { c: "QUEUE_URL_C" } };
  await put({ ...core, config: { ...core.config, queueSources } }, "c", { queue_names: ["x"] });
  expect((await updateSettings(core, { paused: true }, "operator")).paused).toBe(true);
});

it("lets no two pools count the same jobs from Prometheus, whatever queues they name", async () => {
  const core = await testCore();
  core.config = { ...core.config, queueSources: { shared: "PROMETHEUS_URL", own: {} } };
  await updateSettings(core, { prometheus_query: "waiting", prometheus_running_query: "held" }, "operator");
  await expect(put(core, "b", { queue_names: ["b"] })).rejects.toThrow(/its own prometheus_query/);
  const { settings } = await put(core, "b", { prometheus_query: "waiting_for_b" });
  expect(settings.prometheus_running_query).toBeNull();
});

it("hides a pool's secrets on every replica and in the history, and forgets them with the pool", async () => {
  const [core, replica] = [await testCore(), await testCore()];
  await put(core, "batch", { queue_names: ["a"], worker_env: { KEY: "the-pools-own" } });
  await readSettings(replica);
  expect(replica.secrets.redact("got the-pools-own")).toBe("got [redacted]");

  expect((await changeSettings(core, [{ pool: "batch", action: "delete" }], "operator"))[1].deleting).toBe(
    true,
  );
  await finishDeletion(core, "batch");
  expect(await readPools(core)).toHaveLength(1);
  const history = await core.db.settingChange.findMany({ where: { pool: "batch" }, orderBy: { id: "asc" } });
  expect(history.map(({ key }) => key)).toEqual(["pool", "queue_names", "worker_env", "pool"]);
  expect(JSON.stringify([history, await core.db.pool.findMany()])).not.toContain("the-pools-own");
});
