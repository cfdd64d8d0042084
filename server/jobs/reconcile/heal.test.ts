import { describe, expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { activeBans } from "@/server/market/bans";
import { actionsOf, inState, quickHarness, readyFleet } from "@/test/fleet";
import { createHarness } from "@/test/harness";

const ids = (h) => h.world.rentals.map(({ id }) => id);

describe("a machine that fails", () => {
  it("is rebooted once where that helps, and the next time destroyed, with its logs saved and its host banned", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1 } });
    const [{ vastId, hostId, id }] = fleet;
    h.world.addJobs(500);
    h.world.setFault(vastId, "oom_kill");
    await h.runUntil(
      async () =>
        (await actionsOf(h, "reboot", "done")).length === 1 && (await inState(h, "running")).length === 1,
      15,
    );
    expect(ids(h)).toEqual([vastId]);

    h.world.setFault(vastId, "oom_kill");
    await h.runUntil(() => ids(h).length === 1 && ids(h)[0] !== vastId, 15);
    expect(h.network.callsTo("reboot")).toHaveLength(1);
    expect(
      await h.db.logChunk.count({ where: { instanceId: id, source: { startsWith: "saved:" } } }),
    ).toBeGreaterThan(0);
    expect(await activeBans(h.ctx)).toMatchObject([{ hostId }]);
  });

  it("is put to the operator when it hangs where no diagnosis can see it", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1, tick_seconds: 900 } });
    const [{ vastId }] = fleet;
    h.world.addJobs(5);
    h.world.rental(vastId).ssh = "refused";
    h.world.setFault(vastId, "daemon_hung");
    const waiting = () => actionsOf(h, "destroy", "awaiting_approval");
    expect(await h.runUntil(async () => (await waiting()).length > 0, 150)).toBeGreaterThanOrEqual(60);
    expect(await waiting()).toMatchObject([{ vastId, code: "stalled" }]);
    await approve(h.ctx, (await waiting())[0].id, "operator");
    await h.runUntil(() => h.world.jobsLeft === 0, 60);
  });

  it.each([
    ["daemon_hung", 1],
    ["daemon_hung", 15],
  ])(
    "is put to the operator when the queue only counts and stands still: %s, %i jobs",
    async (fault, jobs) => {
      const { h, fleet } = await readyFleet(1, {
        settings: { max_instances: 1, tick_seconds: 600 },
        world: { demandDetail: "counts", gpuReadings: "ssh_only" },
      });
      const [{ vastId }] = fleet;
      await h.runUntil(() => h.world.rental(vastId).phase === "running", 30);
      h.world.rental(vastId).ssh = "refused";
      h.world.setFault(vastId, fault);
      // Time without jobs does not count against it.
      await h.run(70);
      h.world.addJobs(jobs);
      const waiting = () => actionsOf(h, "destroy", "awaiting_approval");
      expect(await h.runUntil(async () => (await waiting()).length > 0, 150)).toBeGreaterThanOrEqual(60);
      expect(await waiting()).toMatchObject([{ vastId, code: "stalled" }]);
      await approve(h.ctx, (await waiting())[0].id, "operator");
      await h.runUntil(() => h.world.jobsLeft === 0, 120);
    },
  );

  it("is put to the operator when it died while preparing, and only vast.ai called it ready", async () => {
    const h = await createHarness({
      settings: { max_instances: 1, tick_seconds: 600 },
      world: { demandDetail: "counts", gpuReadings: "ssh_only", speaksWorkerProtocol: false },
    });
    h.world.addJobs(5);
    await h.runUntil(() => h.world.rentals[0]?.phase === "parameters", 30, 120);
    const [vastId] = ids(h);
    h.world.killWorkers();
    const waiting = () => actionsOf(h, "destroy", "awaiting_approval");
    await h.runUntil(async () => (await waiting()).length > 0, 150);
    expect(await waiting()).toMatchObject([{ vastId, code: "stalled" }]);
  });

  it("is destroyed and replaced at once for a fatal status message", async () => {
    const hosts = [{ dollarsPerHour: 0.3, defect: "container_fails" }, { dollarsPerHour: 0.7 }];
    const h = await createHarness({ world: { hosts } });
    h.world.addJobs(1);
    await h.runUntil(() => h.world.rentals[0]?.host.dollarsPerHour === 0.7 && ids(h).length === 1, 30, 120);
    expect(h.network.callsTo("reboot")).toEqual([]);
    expect((await h.instances())[0]).toMatchObject({ state: "gone", failed: true, startOutcome: "dud" });
  });

  it("is released when its benchmark is under the minimum rate", async () => {
    const h = await quickHarness({ settings: { min_jobs_per_hour: 500, min_instances: 1 } });
    await h.runUntil(async () => (await inState(h, "gone")).length === 1, 8);
    expect((await h.instances())[0].goneReason).toMatch(/benchmark/);
  });

  it("is cordoned within three failures when it heartbeats and fails every job, even while paused", async () => {
    const { h, fleet } = await readyFleet(1);
    h.world.addJobs(100);
    await h.run(3);
    await h.set({ paused: true });
    h.world.setFault(fleet[0].vastId, "cuda_error");
    await h.runUntil(async () => (await inState(h, "draining")).length === 1, 5, 20);
    expect((await h.instances())[0].failureStreak).toBeLessThanOrEqual(4);
  });

  it("is looked at again, and not rebooted, when the queue hears from it after it was found silent", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { silent_worker_minutes: 2 } });
    await h.set({ paused: true });
    h.world.setFault(fleet[0].vastId, "tunnel_down");
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 10, 150);

    h.world.setFault(fleet[0].vastId, null);
    await h.set({ paused: false });
    await h.run(2);
    expect(h.network.callsTo("reboot")).toEqual([]);
    expect(ids(h)).toEqual([fleet[0].vastId]);
  });

  it("gets one try at starting when it stops by itself", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1 } });
    h.world.stopUnasked(fleet[0].vastId);
    await h.runUntil(
      async () =>
        (await actionsOf(h, "start", "done")).length === 1 && (await inState(h, "running")).length === 1,
      10,
    );
    h.world.stopUnasked(fleet[0].vastId);
    await h.runUntil(() => !ids(h).includes(fleet[0].vastId), 10);
    expect(h.network.callsTo("start")).toHaveLength(1);
  });
});
