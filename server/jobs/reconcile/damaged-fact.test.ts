import { expect, it, vi } from "vitest";
import { searchFact } from "@/server/market/offers";
import { offersReport } from "@/server/reports/offers";
import { readSettings } from "@/server/settings/read";
import { inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { sinceFact } from "./alerts/conditions";

const SAFEGUARDS = ["brakes", "capacity", "rollout", "workload", "stop_order"];

function store(h, key, value) {
  return h.db.fact.upsert({ where: { key }, create: { key, value }, update: { value } });
}

it("pauses for each damaged safeguard, keeps the value, and works again once resumed", async () => {
  const { h } = await readyFleet(1);
  await h.set({ min_instances: 2 });
  for (const key of SAFEGUARDS) {
    await h.set({ paused: false });
    await store(h, key, ["damaged"]);
    // A stop order is read at the end of a tick, and has no say in its renting.
    if (key === "stop_order") await h.set({ min_instances: 1 });
    await h.tick();
    expect((await readSettings(h.ctx)).paused, key).toBe(true);
    expect((await h.alerts()).at(-1)).toMatchObject({ key: `damaged_state:${key}`, severity: "critical" });
    expect(await h.db.fact.findUnique({ where: { key: `damaged:${key}` } })).toMatchObject({
      value: ["damaged"],
    });
  }
  expect(h.network.callsTo("create")).toHaveLength(1);
  expect(h.network.callsTo("destroy")).toEqual([]);

  await h.set({ paused: false, min_instances: 2 });
  await h.runUntil(async () => (await inState(h, "running")).length === 2, 15, 100);
});

it("logs every other damaged value, and goes on without renting or destroying", async () => {
  const { h } = await readyFleet(1);
  const logged = vi.spyOn(h.ctx.log, "error");
  await h.db.fact.updateMany({ where: { key: { notIn: SAFEGUARDS } }, data: { value: ["damaged"] } });
  await h.run(3);

  const keys = logged.mock.calls.map(([fields]) => fields.key);
  expect(keys).toEqual(expect.arrayContaining(["listing", "demand", "credit", "search", "planner_memory"]));
  expect(keys).toHaveLength(new Set(keys).size);
  expect(await openAlert(h, "damaged_state")).toBeUndefined();
  expect(await inState(h, "running")).toHaveLength(1);
  expect(h.network.callsTo("create")).toHaveLength(1);
  expect(h.network.callsTo("destroy")).toEqual([]);
});

it("reads the words that the first release used as keys as today's codes", async () => {
  const h = await quickHarness({ settings: { min_instances: 1 } });
  await h.tick();
  await store(h, "conditions", { "cannot rent": 1, "event failed:9001": 2, "event:brake": 3 });
  expect(await sinceFact.read(h.ctx)).toEqual({ cannot_rent: 1, "event:failed:9001": 2, "event:brake": 3 });

  const removed = { "disk too small": 2, "dph<=0.6": 1 };
  await store(h, "search", { ...(await searchFact.read(h.ctx)), offers: [], removed });
  expect((await searchFact.read(h.ctx)).removed).toEqual({ disk_too_small: 2, "dph<=0.6": 1 });
  expect((await offersReport(h.ctx)).removed).toEqual([
    { by: "disk too small", offers: 2 },
    { by: "dph<=0.6", offers: 1 },
  ]);
});
