import { describe, expect, it, vi } from "vitest";
import { approve } from "@/server/actions/approvals";
import { requestAction } from "@/server/actions/gate";
import { stopAll } from "@/server/actions/stop-all";
import { hearWatch } from "@/server/api/worker/supervisor";
import { inPool } from "@/server/db/core";
import { readDemand } from "@/server/demand/status";
import { adoptInstance } from "@/server/instances/adopt";
import { newLabel } from "@/server/instances/identity";
import { activeBans, banHost } from "@/server/market/bans";
import { pastRentals } from "@/server/market/history";
import { findOffers } from "@/server/market/offers";
import { readSpending } from "@/server/money/costs";
import { readPools } from "@/server/settings/pools";
import { readSettings } from "@/server/settings/read";
import { changeSettings } from "@/server/settings/update";
import { actionsOf, inState, openAlert } from "@/test/fleet";
import { pooledFleet } from "@/test/pools";
import { planFact } from "./stored-plan";

const OPERATOR = { actor: "operator", reason: "a test" } as const;
const FLOOD = 5_000;

const change = (h, pool, rest) => changeSettings(h.ctx, [{ pool, ...rest }], "operator");
const rent = (h, pool, count) => requestAction(inPool(h.ctx, pool), { kind: "rent", count }, OPERATOR);
const heldBack = async (h, pool) => (await planFact.read(inPool(h.ctx, pool))).constraint;

describe("the shared caps", () => {
  it("hold over the sum in the gate, as do a pool's own, and no host is rented twice", async () => {
    const { h } = await pooledFleet({ a: { max_instances: 2 }, b: {} }, { settings: { max_instances: 3 } });
    await Promise.all([rent(h, "a", 5), rent(h, "b", 1)]);

    expect(await rent(h, "b", 1)).toMatchObject({
      message: "3 of 3 instances are in use under max_instances. Raise max_instances to allow more.",
      actions: [{ pool: "b" }],
    });
    await h.set({ max_instances: 9 });
    expect((await rent(h, "a", 1)).message).toContain(
      "2 of 2 instances are in use under max_instances of the pool a.",
    );
    expect(new Set((await h.instances()).map(({ hostId }) => hostId)).size).toBe(3);
  });

  it("drain a lower pool for a higher one, which gives the room back when it is done", async () => {
    const { h, waiting, sizes } = await pooledFleet(
      { chat: { priority: 1, max_instances: 2, max_idle_minutes: 0, max_stopped_hours: 0 }, batch: {} },
      { settings: { max_instances: 3 } },
    );
    waiting.batch = FLOOD;
    await h.runUntil(async () => (await sizes("running")).batch === 3, 10);

    waiting.chat = FLOOD;
    await h.tick();
    expect(await sizes("draining")).toEqual({ batch: 2 });
    expect(await heldBack(h, "chat")).toMatchObject({
      setting: "max_instances",
      value: 3,
      lift: "Machines that are to be released will make room.",
    });
    await h.runUntil(async () => {
      expect(h.world.rentals.length).toBeLessThanOrEqual(3);
      return (await sizes("running")).chat === 2;
    }, 15);
    expect(await sizes()).toEqual({ batch: 1, chat: 2 });
    expect(await heldBack(h, "batch")).toMatchObject({
      kind: "pool_share",
      summary: "the room under max_instances is taken by chat",
    });
    expect(await openAlert(h, "cap_reached")).toBeDefined();

    waiting.chat = 0;
    await h.runUntil(async () => (await sizes()).batch === 3, 15);
  });

  it("take nothing from an equal, and say who is held back", async () => {
    const { h, waiting, sizes } = await pooledFleet({ a: {}, b: {} }, { settings: { max_instances: 2 } });
    waiting.a = FLOOD;
    await h.run(5);
    waiting.b = FLOOD;
    await h.run(3);

    expect(await sizes("running")).toEqual({ a: 2 });
    expect((await h.alerts()).find(({ key }) => key === "b/cap_reached")).toMatchObject({
      pool: "b",
      title: "Pool b: No machine can be added: the room under max_instances is taken by a",
      detail: expect.stringContaining(
        "The pool b needs 2 more machines. 2 of 2 instances are in use under max_instances. The room is taken by a.",
      ),
    });
  });

  it("give the next free place to a starved pool, although an equal has a longer backlog", async () => {
    const { h, waiting, sizes } = await pooledFleet(
      { a: {}, b: { wait_target_minutes: 1 } },
      { settings: { max_instances: 2 } },
    );
    waiting.a = 20 * FLOOD;
    await h.run(5);
    waiting.b = 1;
    await h.run(3);
    await h.set({ max_instances: 3 });
    await h.run(2);
    expect(await sizes()).toEqual({ a: 2, b: 1 });
  });

  it("undo a drain that the higher pool no longer needs", async () => {
    const { h, waiting, stuck, sizes } = await pooledFleet(
      { high: { priority: 1 }, low: {} },
      { settings: { max_instances: 1 } },
    );
    waiting.low = FLOOD;
    await h.run(5);
    stuck.add((await h.instances())[0].id);
    waiting.high = 50;
    await h.run(2);
    expect(await sizes("draining")).toEqual({ low: 1 });

    await change(h, "high", { set: { priority: -1 } });
    await h.run(2);
    expect(await sizes("running")).toEqual({ low: 1 });
  });

  it.each([
    ["no offer", { offer_filter: "gpu_ram>9000" }],
    ["no image", { worker_image: null }],
  ])("drain nothing for a higher pool that has %s", async (_, overrides) => {
    const { h, waiting, sizes } = await pooledFleet(
      { high: { priority: 1, ...overrides }, low: {} },
      { settings: { max_instances: 2 } },
    );
    Object.assign(waiting, { high: FLOOD, low: FLOOD });
    await h.run(6);
    expect(await sizes("running")).toEqual({ low: 2 });
  });

  it("cut the lower pool first when one is lowered, and count a day's dollars over all pools", async () => {
    const { h, waiting, sizes } = await pooledFleet({
      high: { priority: 1, max_instances: 2 },
      low: { max_instances: 2 },
    });
    Object.assign(waiting, { high: FLOOD, low: FLOOD });
    await h.run(6);
    const prices = (await inState(h, "running")).map(({ dollarsPerHour }) => dollarsPerHour);
    await h.set({ max_dollars_per_hour: prices.reduce((a, b) => a + b) - 0.01 });
    await h.tick();
    expect(await sizes("draining")).toEqual({ low: 1 });
    expect((await h.alerts()).find(({ key }) => key === "cap_reached:fleet")).toMatchObject({ pool: null });

    const cap = (await readSpending(h.ctx)).fleet.todayDollars + 1.5;
    await h.set({ max_dollars_per_day: cap });
    await h.run(300, 300);
    const spending = await readSpending(h.ctx);
    expect(spending.fleet.todayDollars).toBeLessThanOrEqual(cap);
    expect(spending.of("high").todayDollars + spending.of("low").todayDollars).toBeCloseTo(
      spending.fleet.todayDollars,
    );
    expect(await sizes()).toEqual({});
  });

  it.each([
    ["a lowered cap", (h) => h.set({ max_instances: 2 })],
    ["a third pool", (_, waiting) => Object.assign(waiting, { top: FLOOD })],
  ])("take no busy machine for %s while a higher pool releases idle ones", async (_, squeeze) => {
    const { h, waiting, sizes } = await pooledFleet(
      {
        top: { priority: 2, max_instances: 2 },
        high: { priority: 1, max_instances: 2, max_idle_minutes: 0, max_stopped_hours: 0 },
        low: { max_instances: 2 },
      },
      { settings: { max_instances: 4 } },
    );
    Object.assign(waiting, { high: FLOOD, low: FLOOD });
    await h.run(6);
    await h.set({ paused: true });
    waiting.high = 0;
    await h.run(5);
    await squeeze(h, waiting);
    await h.set({ paused: false });
    await h.tick();
    expect(await sizes("draining")).toEqual({ high: 2 });
  });

  it("keep a proposal for each pool, and rent for the one that is approved", async () => {
    const { h, waiting, sizes } = await pooledFleet(
      { a: { max_instances: 1 }, b: { max_instances: 1, worker_image: "acme/b:1" } },
      { settings: { autonomy: "approve" } },
    );
    Object.assign(waiting, { a: FLOOD, b: FLOOD });
    await h.run(3);
    const proposals = await actionsOf(h, "rent");
    expect(proposals.map(({ pool, status }) => [pool, status]).sort()).toEqual([
      ["a", "awaiting_approval"],
      ["b", "awaiting_approval"],
    ]);

    await approve(h.ctx, proposals.find(({ pool }) => pool === "b").id, "operator");
    await h.tick();
    expect(await sizes()).toEqual({ b: 1 });
    expect(h.world.rentals.map(({ image }) => image)).toEqual(["acme/b:1"]);
  });
});

describe("what pools share", () => {
  it("is one reading of the source, split by job type, without each other's workers", async () => {
    const { h, waiting, source } = await pooledFleet({ a: { max_instances: 1 }, b: { worker_image: null } });
    Object.assign(waiting, { a: FLOOD, b: 7 });
    await h.run(5);
    waiting.default = 3;
    const before = source.readings;
    await h.tick();

    expect(source.readings).toBe(before + 1);
    const read = async (pool) => (await readDemand(inPool(h.ctx, pool), { tick_seconds: 60 })).reading;
    expect(await read("a")).toMatchObject({ pending: FLOOD, running: 1, workers: [{ jobsHeld: 1 }] });
    expect(await read("b")).toMatchObject({ pending: 7, running: 0, workers: [] });
    expect(await read("default")).toMatchObject({ pending: 3, running: 0, workers: [] });
  });

  it("is one search for the same filter, vast.ai's quota, and the bans", async () => {
    const { h } = await pooledFleet({ a: {}, b: {}, c: { worker_disk_gb: 100 }, d: { worker_disk_gb: 90 } });
    const first = await findOffers(inPool(h.ctx, "a"));
    const [{ hostId }] = first.offers;
    await banHost(inPool(h.ctx, "a"), { hostId, reason: "It failed.", actor: "planner", hours: 1 });
    await h.clock.sleep(30_000);
    const second = await findOffers(inPool(h.ctx, "b"));
    expect(second.searchedAtMs).toBe(first.searchedAtMs);
    expect(second.offers.map((offer) => offer.hostId)).not.toContain(hostId);

    h.world.options.searchRowsPerDay = 0;
    expect((await findOffers(inPool(h.ctx, "c"))).error).not.toBeNull();
    expect(await findOffers(inPool(h.ctx, "d"))).toMatchObject({ searchedAtMs: null, error: null });
  });
});

describe("a machine's pool", () => {
  it("is read from its label by a database that has not heard of it", async () => {
    const { h, sizes } = await pooledFleet({ "a-b": {} }, { settings: { paused: true } });
    for (const pool of ["a-b", "unknown", "default"])
      h.world.addForeignInstance(newLabel(inPool(h.ctx, pool)));
    await h.tick();
    expect(await sizes()).toEqual({ "a-b": 1, default: 2 });
  });

  it("is the one that adopts it", async () => {
    const { h, sizes } = await pooledFleet({ a: {} });
    const { id } = h.world.addForeignInstance("training");
    await h.tick();
    await expect(adoptInstance(inPool(h.ctx, "gone"), id, "operator")).rejects.toMatchObject({
      code: "pool_deleting",
    });
    await adoptInstance(inPool(h.ctx, "a"), id, "operator");
    expect(await sizes()).toEqual({ a: 1 });
    expect(await actionsOf(h, "adopt")).toMatchObject([{ pool: "a" }]);
  });

  it("gives it its launch and its time limits, and stop-all reaches every pool", async () => {
    const own = { worker_vars: { MODEL: "small" }, worker_disk_gb: 40, max_unattended_minutes: 33 };
    const { h } = await pooledFleet({ a: own, b: {} });
    await rent(h, "a", 1);
    await rent(h, "b", 1);
    await h.run(8);
    expect(h.world.rentals.map(({ diskGb, env }) => [diskGb, env.MODEL])).toEqual([
      [40, "small"],
      [250, undefined],
    ]);
    const [first] = await h.instances();
    expect(await hearWatch(h.ctx, first)).toEqual({ unattended_seconds: 33 * 60 });

    await stopAll(h.ctx, "operator", false);
    await h.run(2);
    expect(h.world.rentals).toEqual([]);
  });
});

describe("trouble in one pool", () => {
  it("leaves the others working when its queue cannot be read", async () => {
    const { h, waiting, sizes } = await pooledFleet({ a: { priority: 1 }, b: { max_instances: 2 } });
    const read = () => Promise.reject(new Error("It is down."));
    h.ctx.ownQueues = new Map([["a", { ...h.ctx.demand, read }]]);
    waiting.b = FLOOD;
    await h.run(5);

    expect(await sizes("running")).toEqual({ b: 2 });
    expect((await h.alerts()).filter(({ kind }) => kind === "stale_demand")).toMatchObject([
      { pool: "a", severity: "critical", title: "Pool a: Demand cannot be read" },
    ]);
  });

  it("brakes only that pool when its image is broken, and blames no host", async () => {
    const { h, waiting, sizes } = await pooledFleet(
      { a: { worker_image: "acme/broken:1", max_instances: 3 }, b: { max_instances: 3 } },
      { world: { brokenImages: ["acme/broken:1"] } },
    );
    waiting.a = FLOOD;
    await h.runUntil(() => openAlert(h, "brake"), 120, 120);
    waiting.b = FLOOD;
    await h.runUntil(async () => (await sizes("running")).b === 3, 6);

    const brakes = (await h.alerts()).filter(({ kind }) => kind === "brake");
    expect(new Set(brakes.map(({ pool }) => pool))).toEqual(new Set(["a"]));
    expect(await activeBans(h.ctx)).toEqual([]);
    expect(await pastRentals(inPool(h.ctx, "a"), await readSettings(inPool(h.ctx, "a")))).toEqual([]);
  });
});

describe("deleting a pool", () => {
  it("lets its jobs finish, even in a pause, and keeps its history", async () => {
    const { h, waiting, stuck, sizes } = await pooledFleet({
      a: { max_instances: 2 },
      b: { max_instances: 1 },
    });
    Object.assign(waiting, { a: FLOOD, b: FLOOD });
    await h.run(5);
    stuck.add((await h.instances()).find(({ pool }) => pool === "a").id);
    await h.set({ paused: true });
    await change(h, "a", { action: "delete" });
    await h.run(6);
    expect(await sizes()).toEqual({ a: 1, b: 1 });
    expect(await rent(h, "a", 1)).toMatchObject({ code: "pool_deleting" });

    stuck.clear();
    await h.run(6);
    expect(await sizes()).toEqual({ b: 1 });
    expect((await readPools(h.ctx)).map(({ name }) => name)).toEqual(["default", "b"]);
    expect((await readSpending(h.ctx)).of("a").todayDollars).toBeGreaterThan(0);
    expect(await h.db.fact.count({ where: { key: { startsWith: "a/" } } })).toBe(0);
    expect((await h.alerts()).filter(({ pool, clearedAt }) => pool === "a" && !clearedAt)).toEqual([]);
  });

  it("rents nothing for the jobs that it leaves, until the operator hands them over", async () => {
    const { h, waiting, sizes } = await pooledFleet(
      { a: { worker_image: "acme/a:1" } },
      { settings: { max_instances: 1 } },
    );
    waiting.a = FLOOD;
    await change(h, "a", { action: "delete" });
    await h.run(4);
    expect(await readPools(h.ctx)).toMatchObject([{ settings: { ignored_queues: ["a"] } }]);
    expect(await h.instances()).toEqual([]);

    await h.set({ ignored_queues: [] });
    await h.run(2);
    expect(await sizes()).toEqual({ default: 1 });
  });

  it("ends although its queue has gone", async () => {
    const { h, waiting, sizes } = await pooledFleet({ a: { max_instances: 1 } });
    waiting.a = FLOOD;
    await h.run(5);
    waiting.a = 0;
    const forget = vi.fn();
    h.ctx.ownQueues = new Map([
      ["a", { ...h.ctx.demand, forget, read: () => Promise.reject(new Error("It is gone.")) }],
    ]);
    await change(h, "a", { action: "delete" });
    await h.run(30, 300);
    expect(await sizes("draining")).toEqual({ a: 1 });
    await h.run(35, 300);
    expect(h.world.rentals).toEqual([]);
    expect(await readPools(h.ctx)).toHaveLength(1);
    expect(forget.mock.calls).toEqual([["a"]]);
  });
});
