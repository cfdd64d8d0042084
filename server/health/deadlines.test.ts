import { describe, expect, it } from "vitest";
import { actionsOf, ask, inState, readyFleet } from "@/test/fleet";
import { createHarness, scripts } from "@/test/harness";

const ids = (h) => h.world.rentals.map(({ id }) => id);

describe("a start-up", () => {
  const loading = (message) =>
    scripts.edit((body) => ({
      ...body,
      instances: body.instances.map((row) => ({ ...row, actual_status: "loading", status_msg: message() })),
    }));

  it("is not given up on while its status message keeps changing", async () => {
    const h = await createHarness({
      settings: { startup_minutes: 5 },
      world: { startupMinutes: 22, speaksWorkerProtocol: false },
    });
    const heal = h.network.intercept(
      "list",
      loading(() => `Pulling layer ${h.clock.now().getTime()}`),
    );
    h.world.addJobs(1);
    await h.run(20, 120);
    heal();
    await h.runUntil(() => h.world.jobsLeft === 0, 10, 120);
    expect(h.network.callsTo("create")).toHaveLength(1);
  });

  it("that stands still stops counting as capacity when overdue, and is destroyed only 30 minutes later", async () => {
    const hosts = [{ dollarsPerHour: 0.3, defect: "stuck_loading" }, { dollarsPerHour: 0.7 }];
    const h = await createHarness({ settings: { tick_seconds: 300 }, world: { hosts } });
    h.world.addJobs(1);
    const replacedAfter = await h.runUntil(() => ids(h).length === 2, 110);
    expect(replacedAfter).toBeGreaterThanOrEqual(90);
    expect(await h.runUntil(() => ids(h).length === 1, 45)).toBeGreaterThanOrEqual(30);
  });

  it("ends at max_startup_minutes, however lively it looks", async () => {
    const hosts = [{ defect: "stuck_loading" }];
    const h = await createHarness({
      settings: { max_startup_minutes: 30, tick_seconds: 300 },
      world: { hosts },
    });
    h.network.intercept(
      "list",
      loading(() => `Retrying ${h.clock.now().getTime()}`),
    );
    h.world.addJobs(1);
    await h.runUntil(async () => (await inState(h, "gone")).length === 1, 50);
  });

  it("that vast.ai only queues is cancelled within a minute, and another machine is rented", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { tick_seconds: 20 } });
    await h.set({ min_instances: 0, paused: true });
    await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
    await h.run(2);
    // As if the planner had stopped it: what the operator stops, it leaves alone.
    await h.db.instance.updateMany({ data: { heldBy: null } });
    h.world.rentals[0].host.taken = true;
    h.world.addJobs(1);
    await h.set({ paused: false });
    await h.runUntil(() => h.network.callsTo("create").length === 2, 2);

    const [start] = h.network.callsTo("start");
    expect(h.network.callsTo("stop")[1].atMs - start.atMs).toBeLessThan(60_000);
    expect(h.network.callsTo("create")[1].atMs - start.atMs).toBeLessThan(60_000);
    expect(await actionsOf(h, "start")).toMatchObject([{ status: "failed", code: "resources_unavailable" }]);
  });
});
