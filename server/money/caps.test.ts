import { describe, expect, it } from "vitest";
import { ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { fleetDollarsPerHour } from "./costs";

const releases = async (h) =>
  (await h.actions()).filter((each) => ["stop", "destroy", "drain"].includes(each.kind));

describe("the caps", () => {
  it("drain the fleet to fit when the operator lowers one, even while jobs wait", async () => {
    const { h } = await readyFleet(3);
    h.world.addJobs(500);
    await h.set({ max_instances: 1, autonomy: "approve" });
    await h.tick();
    expect(await openAlert(h, "cap_reached")).toBeDefined();
    await h.runUntil(() => h.world.rentals.length === 1, 15);
    expect(h.world.state.events.filter(({ kind, jobsHeld }) => kind !== "create" && jobsHeld > 0)).toEqual(
      [],
    );
  });

  it("keep a day's spending under its cap, with a warning before the first drain", async () => {
    const h = await quickHarness({ settings: { max_dollars_per_day: 12, tick_seconds: 600 } });
    h.world.addJobs(5_000);
    await h.run(9 * 60);
    const spent = 10_000 - h.world.state.creditDollars;
    expect(spent).toBeGreaterThan(8);
    expect(spent).toBeLessThanOrEqual(12);
    const warning = (await h.alerts()).find(({ kind }) => kind === "cap_reached");
    expect(warning.raisedAt.getTime()).toBeLessThan((await releases(h))[0].createdAt.getTime());
  });

  it("keep a day's spending under its cap when every drain takes its full 45 minutes", async () => {
    const settings = { min_jobs_per_hour: 0.01, stuck_worker_minutes: 600, max_instances: 6 };
    const { h } = await readyFleet(6, { settings, world: { jobsPerHour: 0.1 } });
    h.world.addJobs(6);
    await h.tick();
    const cap = h.world.state.dollarsBilled + 1.1 * fleetDollarsPerHour(await h.instances());
    await h.set({ max_dollars_per_day: cap, tick_seconds: 240 });
    await h.runUntil(() => h.world.rentals.length === 0, 150);
    expect(h.world.state.dollarsBilled).toBeLessThan(cap);
  });

  it("take a machine that was drained and left, which would otherwise bill for ever", async () => {
    const { h, fleet } = await readyFleet(2);
    await ask(h, "operator", { kind: "drain", instanceId: fleet[0].id });
    await h.set({ max_instances: 1 });
    await h.runUntil(() => h.world.rentals.length === 1, 6);
    expect(h.world.rentals).toMatchObject([{ id: fleet[1].vastId }]);
  });

  it("end a stuck drain without asking when a day's cap would be passed", async () => {
    const settings = { min_jobs_per_hour: 0.01, stuck_worker_minutes: 600, autonomy: "approve" };
    const { h } = await readyFleet(1, { settings, world: { jobsPerHour: 0.1 } });
    h.world.addJobs(1);
    await h.tick();
    const cap = h.world.state.dollarsBilled + 0.81 * fleetDollarsPerHour(await h.instances());
    await h.set({ max_dollars_per_day: cap });
    await h.tick();
    await h.tick(40 * 60);
    expect(await inState(h, "draining")).toHaveLength(1);
    await h.tick(6 * 60);
    expect(h.world.rentals).toEqual([]);
    expect(h.world.state.dollarsBilled).toBeLessThan(cap);
  });

  it("ignore an instance that is not ours until it is adopted", async () => {
    const h = await quickHarness({ settings: { max_instances: 1, max_idle_minutes: 0 } });
    h.world.addForeignInstance("someone-else");
    await h.run(3);
    const [foreign] = await h.instances();
    expect(foreign).toMatchObject({ managed: false, label: "someone-else" });
    expect(fleetDollarsPerHour([foreign])).toBe(0);
    expect(await ask(h, "operator", { kind: "destroy", instanceId: foreign.id, force: true })).toMatchObject({
      status: 403,
    });
    expect(await ask(h, "operator", { kind: "rent", count: 1 })).toMatchObject({ outcome: "admitted" });
  });
});
