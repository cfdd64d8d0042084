import { describe, expect, it } from "vitest";
import { actionsOf, dropMinimum, inState, openAlert, readyFleet } from "@/test/fleet";
import { createHarness, scripts } from "@/test/harness";
import { readSpend } from "./costs";

/** With their disks, five of these cost $2.38 an hour. */
const hosts = Array(8).fill({ dollarsPerHour: 0.426 });

async function leave(h, dollars) {
  const max_dollars_per_day = (await readSpend(h.ctx)).todayDollars + dollars;
  await h.set({ max_dollars_per_day });
  return max_dollars_per_day;
}

describe("a cap", () => {
  it.each([{ max_instances: 0 }, { max_dollars_per_hour: 0 }, { max_dollars_per_day: 0 }])(
    "holds in a pause: %o",
    async (cap) => {
      const { h } = await readyFleet(2, { settings: { autonomy: "approve" } });
      await h.set({ paused: true, ...cap });
      await h.tick();
      expect((await openAlert(h, "cap_reached")).title).toMatch(/drains to fit/);
      await h.runUntil(() => h.world.rentals.length === 0, 5);
    },
  );

  it("ends a drain that the pause was holding", async () => {
    const { h } = await readyFleet(1);
    await dropMinimum(h);
    await h.tick();
    await h.set({ paused: true });
    await h.run(4);
    expect(await inState(h, "draining")).toHaveLength(1);
    await h.set({ max_instances: 0 });
    await h.runUntil(() => h.world.rentals.length === 0, 2);
  });

  it("is not enforced under observe, and the alert says so", async () => {
    const { h } = await readyFleet(1);
    await h.set({ autonomy: "observe", max_instances: 0 });
    await h.run(4);
    expect(await inState(h, "running")).toHaveLength(1);
    expect((await openAlert(h, "cap_reached")).title).toMatch(/nothing is enforced/);
  });

  it.each([{ paused: false }, { max_instances: 0 }])(
    "only alerts in a pause that an earlier release stored, until the operator sets %o",
    async (patch) => {
      const { h } = await readyFleet(1);
      await h.db.fact.deleteMany({ where: { key: "caps_hold_in_pause" } });
      const stored = [
        { key: "paused", value: true },
        { key: "max_instances", value: 0 },
      ];
      await h.db.setting.createMany({ data: stored });
      await h.set({ paused: true, wait_target_minutes: 90 });
      await h.run(4);
      expect(await inState(h, "running")).toHaveLength(1);
      expect((await openAlert(h, "cap_reached")).detail).toMatch(/until you resume or set a cap/);
      await h.set(patch);
      await h.runUntil(() => h.world.rentals.length === 0, 5);
    },
  );

  it("takes idle machines before working ones that cost more", async () => {
    const { h } = await readyFleet(3, {
      world: { hosts: [0.3, 0.4, 0.5].map((dollarsPerHour) => ({ dollarsPerHour })) },
    });
    const cheapest = h.world.rentals.find(({ host }) => host.dollarsPerHour === 0.3);
    const onlyItIsIdle = ({ workers }) => ({
      pending: 0,
      running: 2,
      workers: workers.map(({ id }) => ({ id, running: Number(id !== `C.${cheapest.id}`) })),
    });
    h.network.intercept("demand", scripts.edit(onlyItIsIdle));
    await h.set({ max_instances: 2 });
    await h.run(5);
    expect(h.network.callsTo("destroy").map(({ id }) => id)).toEqual([cheapest.id]);
  });
});

describe("a day's cap", () => {
  it("keeps three of five working machines when it is lowered to leave $1.44, and rents none again", async () => {
    const { h } = await readyFleet(5, { settings: { tick_seconds: 20, max_instances: 5 }, world: { hosts } });
    h.world.addJobs(900);
    await h.tick();
    const cap = await leave(h, 1.44);
    await h.run(8);
    expect(await inState(h, "running")).toHaveLength(3);
    expect(h.world.rentals).toHaveLength(3);

    await h.run(150, 120);
    expect(h.network.callsTo("create")).toHaveLength(5);
    expect(await actionsOf(h, "undrain")).toEqual([]);
    expect((await readSpend(h.ctx)).todayDollars).toBeLessThanOrEqual(cap);
  });

  it("runs out over a day of 50-minute start-ups with no rental or job wasted, and the next day starts afresh", async () => {
    const h = await createHarness({
      start: new Date("2026-03-02T00:00:00Z"),
      settings: { max_instances: 5, max_dollars_per_day: 20, tick_seconds: 300 },
      world: { hosts },
    });
    h.world.addJobs(10_000);
    await h.runUntil(async () => (await inState(h, "gone")).length === 5, 12 * 60);
    await h.run(23.5 * 60 - (h.clock.now().getTime() % 86_400_000) / 60_000, 1_200);

    const { todayDollars } = await readSpend(h.ctx);
    expect(todayDollars).toBeLessThanOrEqual(20);
    expect(todayDollars).toBeGreaterThan(19);
    expect(h.world.state.events.filter(({ kind }) => kind === "destroy")).toMatchObject(
      Array(5).fill({ phase: "running", jobsHeld: 0 }),
    );
    await h.runUntil(() => h.world.rentals.length === 5, 60);
  });

  it("cuts drains short that would pass it, and gives them their time when it is already passed", async () => {
    const slowJobs = {
      world: { hosts, jobsPerHour: 0.2 },
      settings: { min_jobs_per_hour: 0.1, stuck_worker_minutes: 600 },
    };
    for (const dollars of [0.4, 0]) {
      const { h } = await readyFleet(2, slowJobs);
      h.world.addJobs(2);
      await h.tick();
      const cap = await leave(h, dollars);
      await h.run(30);
      expect(h.world.rentals).toHaveLength(dollars > 0 ? 0 : 2);
      expect((await readSpend(h.ctx)).todayDollars <= cap).toBe(dollars > 0);
    }
  });
});
