import { describe, expect, it } from "vitest";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { actionsOf, ask, dropMinimum, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

describe("demand that cannot be read", () => {
  it("freezes the fleet and its idle timers, and pages the operator after two minutes", async () => {
    const { h } = await readyFleet(2, { settings: { max_idle_minutes: 10 } });
    const heal = h.network.intercept("demand", scripts.badGateway);
    await dropMinimum(h);
    const [before] = await h.instances();
    await h.tick();
    expect(await openAlert(h, "stale_demand")).toMatchObject({ severity: "info" });
    await h.run(30, 300);
    expect(await openAlert(h, "stale_demand")).toMatchObject({ severity: "critical" });

    heal();
    await h.tick();
    expect((await h.instances())[0].idleSeconds).toBe(before.idleSeconds);
    expect(await openAlert(h, "stale_demand")).toBeUndefined();
  });

  it("after max_blind_minutes releases the machines that a diagnosis shows idle, and keeps the one that works", async () => {
    const { h } = await readyFleet(2, {
      settings: { max_blind_minutes: 10, min_jobs_per_hour: 0.1 },
      world: { jobsPerHour: 1 },
    });
    h.world.addJobs(1);
    await h.tick();
    h.network.intercept("demand", scripts.badGateway);
    await h.run(9, 180);
    expect(await actionsOf(h, "destroy")).toEqual([]);
    await h.run(12, 120);
    expect(h.world.rentals).toHaveLength(1);
    expect(h.world.jobsLeft).toBe(1);
    expect(h.world.state.queue.waiting).toHaveLength(0);
  });

  it("does not condemn a machine for a start-up that ended unseen meanwhile", async () => {
    const h = await quickHarness({
      settings: { max_instances: 1, max_startup_minutes: 10, tick_seconds: 120 },
      world: { startupMinutes: 6, speaksWorkerProtocol: false, hosts: [{ ssh: "refused" }] },
    });
    h.world.addJobs(100);
    await h.run(4);
    const heal = h.network.intercept("demand", scripts.badGateway);
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 12);

    heal();
    await h.run(4);
    expect(await actionsOf(h, "destroy")).toEqual([]);
    expect(await h.instances()).toMatchObject([{ state: "running", startOutcome: "worked" }]);
  });

  it("leaves a machine that the operator stopped its disk, however idle a diagnosis shows it", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_blind_minutes: 1 } });
    await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
    h.network.intercept("demand", scripts.badGateway);
    await h.run(3);
    expect(await diagnoseNow(h.ctx, fleet[0].id, "agent")).toMatchObject({ idle: true });
    await h.tick();
    expect(await actionsOf(h, "destroy")).toEqual([]);
  });
});
