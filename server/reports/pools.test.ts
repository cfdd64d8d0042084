import { beforeAll, expect, it } from "vitest";
import { buildObservation } from "@/server/agent/observation";
import { pollPools } from "@/server/demand/status";
import { countTokens } from "@/server/llm/tokens";
import { readSettings } from "@/server/settings/read";
import { changeSettings } from "@/server/settings/update";
import { callTool } from "@/server/tools/call";
import { testApi } from "@/test/api";
import { inState, quickHarness } from "@/test/fleet";
import type { Harness } from "@/test/harness";

let h: Harness;

const get = async (path: string) => (await testApi(h.ctx).rest("GET", path)).json();

const poolOf = (name: string, set = {}) => ({
  pool: name,
  action: "put" as const,
  set: { queue_names: [name], worker_vars: { JOB_TYPE: name }, ...set },
});

async function use(name: string, input: object) {
  const invoker = {
    actor: "agent",
    hold: { guard: async () => {} },
    run: { triggers: [], deeds: {} },
    settings: await readSettings(h.ctx),
  };
  return callTool(h.ctx, { id: "1", name, arguments: JSON.stringify(input) }, invoker);
}

/** The fleet has room for three machines. `urgent` takes two, so `bulk` gets one and wants more. */
beforeAll(async () => {
  h = await quickHarness({ settings: { autonomy: "auto", max_instances: 3 } });
  await changeSettings(
    h.ctx,
    [poolOf("urgent", { priority: 1, max_instances: 2 }), poolOf("bulk")],
    "operator",
  );
  h.world.addJobs(1_000, { type: "urgent" });
  h.world.addJobs(2_000, { type: "bulk" });
  await h.runUntil(async () => (await inState(h, "running")).length === 3, 15, 60);
  await h.tick();
});

it("answers for each pool, says who is held back, and adds the pools up to the fleet", async () => {
  const { pools, ...fleet } = await get("/api/overview");
  expect(pools).toMatchObject([
    { name: "default", held_back: null, demand: { pending: 0, alive_workers: 0 }, dollars_per_hour: 0 },
    { name: "bulk", held_back: expect.stringContaining("max_instances"), instances: { running: 1 } },
    { name: "urgent", held_back: null, instances: { running: 2 }, demand: { alive_workers: 2 } },
  ]);
  const sum = (read) => pools.reduce((total, pool) => total + read(pool), 0);
  expect(fleet.demand).toMatchObject({ pending: sum((pool) => pool.demand.pending), alive_workers: 3 });
  expect(fleet.dollars_per_hour).toBeCloseTo(sum((pool) => pool.dollars_per_hour));
  expect(fleet.dollars_today).toBeCloseTo(sum((pool) => pool.dollars_today));
});

it("narrows the fleet, the ledger, the books and the charts to a pool", async () => {
  const poolsIn = (rows) => [...new Set(rows.map(({ pool }) => pool))].sort();
  for (const [route, list] of Object.entries({ fleet: "instances", actions: "actions", costs: "machines" })) {
    expect(poolsIn((await get(`/api/${route}`))[list])).toEqual(["bulk", "urgent"]);
    expect(poolsIn((await get(`/api/${route}?pool=bulk`))[list])).toEqual(["bulk"]);
  }
  const costs = await get("/api/costs");
  const { total } = await get("/api/costs?pool=bulk");
  expect(costs.pools).toContainEqual(
    expect.objectContaining({ pool: "bulk", dollars: expect.closeTo(total.dollars) }),
  );
  expect(total.dollars).toBeLessThan(costs.total.dollars);

  const { trpc } = testApi(h.ctx);
  const running = async (pool) =>
    (await trpc.demand.timeline({ minutes: 60, pool })).points.at(-1).running_instances;
  expect([await running(undefined), await running("bulk")]).toEqual([3, 1]);
});

it("labels the metrics with the pool", async () => {
  const lines = (await (await testApi(h.ctx).rest("GET", "/metrics")).text()).split("\n");
  expect(lines).toContain('fleetwarden_instances{pool="urgent",state="running"} 2');
  expect(lines).toContain('fleetwarden_pool_held_back{pool="bulk"} 1');
  expect(lines).toContain('fleetwarden_workers_dead{pool="default"} 0');
});

it("lets a model read and steer one pool, and tells it the pools' names when it errs", async () => {
  expect(JSON.parse(await use("read_demand", { pool: "bulk" })).queue).toMatchObject([{ type: "bulk" }]);
  expect(JSON.parse(await use("read_plan", { pool: "" })).pools.bulk.held_back).toContain("max_instances");
  expect(await use("read_fleet", { pool: "urgent" })).toMatch(/\| pool\n.*\| urgent\n.*\| urgent$/);
  expect(await use("launch_instance", { count: 1, pool: "blk", reason: "A test" })).toBe(
    '404 no_such_pool: There is no pool "blk". The pools are: default, bulk, urgent.',
  );
  await use("set_capacity", { min_instances: 1, minutes: 5, pool: "bulk", reason: "A test" });
  expect((await get("/api/actions?kind=set_capacity")).actions).toMatchObject([
    { pool: "bulk", status: "done" },
  ]);
});

it("keeps the observation small and the total unknown, when fifty pools have not been read", async () => {
  const observe = async () => (await buildObservation(h.ctx, await readSettings(h.ctx))).text;
  expect(JSON.parse(await observe())).toMatchObject({ pools: 3, pools_in_trouble: ["bulk held_back"] });

  await changeSettings(
    h.ctx,
    Array.from({ length: 50 }, (_, index) => poolOf(`pool-${index}`)),
    "operator",
  );
  expect(JSON.parse(await observe())).toMatchObject({ pending: null, stale: true, demand_queued: true });
  expect(countTokens(await observe())).toBeLessThan(200);
});

it("leaves a pool `default` that is not in use out of the totals and the metrics", async () => {
  const { ctx } = await quickHarness({ settings: { worker_image: null } });
  const [, only] = await changeSettings(ctx, [poolOf("only", { worker_image: "acme/only:1" })], "operator");
  await pollPools(ctx, [only]);
  const { trpc, rest } = testApi(ctx);
  expect(await trpc.overview.get()).toMatchObject({
    demand: { pending: 0, stale: false },
    needs: [],
    pools: [{ name: "default", unused: true }, { unused: false }],
  });
  expect(await (await rest("GET", "/metrics")).text()).not.toContain('pool="default"');
});
