import { describe, expect, it } from "vitest";
import { demandFlags } from "@/server/demand/flags";
import { readDemand } from "@/server/demand/status";
import { readSpend } from "@/server/money/costs";
import { actionsOf, ask, dropMinimum, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { createHarness, scripts } from "@/test/harness";

const releases = async (h) =>
  (await h.actions()).filter((each) => ["stop", "destroy", "drain"].includes(each.kind));

describe("the main job", () => {
  it("rents for waiting work, serves it, drains the machines and releases them", async () => {
    const h = await quickHarness({ settings: { wait_target_minutes: 20, max_idle_minutes: 1 } });
    h.world.addJobs(59);
    await h.tick();
    expect(h.world.rentals.length).toBeGreaterThan(1);
    expect(await openAlert(h, "workers_dead")).toMatchObject({ severity: "info" });

    await h.runUntil(() => h.world.jobsLeft === 0 && h.world.rentals.length === 0, 60, 120);
    const destroys = await actionsOf(h, "destroy", "done");
    const drains = (await actionsOf(h, "drain", "done")).map(({ id }) => id);
    expect(destroys).toHaveLength((await h.instances()).length);
    for (const destroy of destroys) expect(drains).toContain(destroy.parentId);
    expect((await h.alerts()).filter(({ severity }) => severity !== "info")).toEqual([]);

    const billed = 10_000 - h.world.state.creditDollars;
    const { todayDollars } = await readSpend(h.ctx);
    expect(Math.abs(todayDollars - billed) / billed).toBeLessThan(0.1);
  });

  it("does not leave a long queue to one machine that claims a wild benchmark", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 3 } });
    await h.db.instance.updateMany({ data: { benchmarkJobsPerHour: 1e6 } });
    h.world.addJobs(1_500);
    await h.run(3);
    expect(h.world.rentals).toHaveLength(3);
  });

  it("answers 59 waiting jobs, nothing finished and every worker dead by renting, never by shrinking", async () => {
    const { h, fleet } = await readyFleet(3, { settings: { max_idle_minutes: 600 } });
    await h.tick(1_000);
    await dropMinimum(h);
    h.world.killWorkers();
    h.clock.advance(240_000);
    await h.set({ max_idle_minutes: 0 });
    h.world.addJobs(59);
    await h.tick();

    const demand = await readDemand(h.ctx, { tick_seconds: 60 });
    expect(demand.reading?.pending).toBe(59);
    expect(demandFlags(demand, 0)).toMatchObject({ workersDead: true, demandQueued: true, active: false });
    expect((await h.instances()).length).toBeGreaterThan(fleet.length);
    expect(await openAlert(h, "workers_dead")).toMatchObject({ severity: "critical" });

    while (h.world.state.queue.waiting.length > 0) {
      expect((await releases(h)).filter(({ args }) => args.cause !== "unhealthy")).toEqual([]);
      expect(h.clock.now().getTime() - fleet[0].rentedAt.getTime()).toBeLessThan(3 * 3_600_000);
      await h.tick(240);
    }
  });

  it("rents once for a job that waits through the hour that a machine takes to start", async () => {
    const h = await createHarness({ world: { startupMinutes: 60, speaksWorkerProtocol: false } });
    h.world.addJobs(1);
    await h.runUntil(() => h.world.jobsLeft === 0, 90, 300);
    expect(h.network.callsTo("create")).toHaveLength(1);
  });

  it("counts jobs that were all claimed at once as demand", async () => {
    const { h } = await readyFleet(2, { world: { jobsPerWorker: 10 } });
    h.world.addJobs(20);
    await dropMinimum(h);
    await h.run(5);
    expect((await readDemand(h.ctx, { tick_seconds: 60 })).reading).toMatchObject({ pending: 0 });
    expect(h.world.jobsLeft).toBeGreaterThan(0);
    expect(await releases(h)).toEqual([]);
  });

  it("takes a draining machine back when work arrives", async () => {
    const { h, fleet } = await readyFleet(1);
    await dropMinimum(h);
    await h.runUntil(async () => (await inState(h, "draining")).length === 1, 3);
    h.world.addJobs(3);
    await h.runUntil(() => h.world.jobsLeft === 0, 10);
    expect(await actionsOf(h, "undrain", "done")).toHaveLength(1);
    expect(h.world.rentals.map(({ id }) => id)).toEqual([fleet[0].vastId]);
  });

  it("takes no work for blocked while the GPUs are busy, although the counts stand still", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 }, world: { demandDetail: "running" } });
    h.world.addJobs(500);
    h.network.intercept("demand", scripts.reply(200, { pending: 500, running: 0 }));
    await dropMinimum(h);
    await h.run(20, 120);
    expect(await releases(h)).toEqual([]);
  });

  it("holds one machine, not the fleet, for work that idle workers leave", async () => {
    const { h } = await readyFleet(3, { settings: { max_idle_minutes: 0 } });
    h.world.state.queue.blocked = true;
    h.world.addJobs(2);
    await dropMinimum(h);
    await h.run(8, 120);
    expect(h.world.rentals).toHaveLength(3);
    await h.run(20, 120);
    expect(h.world.rentals).toHaveLength(1);
    expect(await openAlert(h, "blocked")).toBeDefined();
  });

  it("rents nothing for blocked work when a job passes it, and rents at once when it moves", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1, tick_seconds: 300 } });
    const { queue } = h.world.state;
    queue.blocked = true;
    h.world.addJobs(900);
    await h.run(15);
    await h.set({ max_instances: 5 });

    queue.added++;
    h.world.rental(fleet[0].vastId).prover.held.push(h.clock.now().getTime());
    await h.tick(20);
    expect(await inState(h, "running")).toMatchObject([{ jobsHeld: 1 }]);
    await h.tick(120);
    expect(h.world.rentals).toHaveLength(1);

    queue.blocked = false;
    await h.tick(20);
    expect(await actionsOf(h, "rent")).toHaveLength(5);
  });

  it("leaves what the agent rented alone until it has been ready for 30 minutes", async () => {
    const h = await quickHarness({ settings: { max_idle_minutes: 0 } });
    await h.tick();
    await ask(h, "agent", { kind: "rent", count: 1 });
    await h.run(28, 240);
    expect(await inState(h, "running")).toHaveLength(1);
    await h.runUntil(() => h.world.rentals.length === 0, 24, 180);
  });

  it("neither starts nor expires a machine that the operator stopped", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_stopped_hours: 0 } });
    await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
    await h.work();
    await h.run(60, 1_200);
    expect(await inState(h, "stopped")).toMatchObject([{ id: fleet[0].id }]);
    expect(await inState(h, "running")).toHaveLength(1);
  });

  it("asks the operator about a drain that lasts 45 minutes", async () => {
    const { h, fleet } = await readyFleet(1, {
      settings: { min_jobs_per_hour: 0.01 },
      world: { jobsPerHour: 0.1 },
    });
    h.world.addJobs(1);
    await h.tick();
    await h.set({ max_instances: 0, stuck_worker_minutes: 600 });
    await h.run(55, 600);
    expect(await actionsOf(h, "destroy", "awaiting_approval")).toMatchObject([
      { vastId: fleet[0].vastId, code: "drain_stuck" },
    ]);
    expect(h.world.rentals).toHaveLength(1);
  });
});
