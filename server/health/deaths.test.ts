import { describe, expect, it } from "vitest";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { pastRentals } from "@/server/market/history";
import { readSettings } from "@/server/settings/read";
import { ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { brakesFact } from "./brakes";
import { excuseDeaths } from "./deaths";

const destroys = (h) => h.network.callsTo("destroy");
const brake = async (h) => (await brakesFact.read(h.ctx)).deaths;
const creates = (h) => h.network.callsTo("create");

describe("a job that kills whatever takes it", () => {
  it.each(["container", "worker"])(
    "brakes renting and gets no host banned, when it kills the %s",
    async (poisonJob) => {
      const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
      h.world.options.poisonJob = poisonJob;
      h.world.addJobs(1);
      await h.runUntil(async () => (await h.alerts()).some(({ key }) => key === "brake deaths"), 20);
      const rented = creates(h).length;
      expect(rented).toBeLessThanOrEqual(6);
      await h.run(30, 120);
      expect(creates(h).length - rented).toBeLessThanOrEqual(3);
      expect((await h.alerts()).find(({ key }) => key === "brake deaths")).toMatchObject({ clearedAt: null });
      expect(await h.db.ban.findMany()).toEqual([]);
      expect((await pastRentals(h.ctx, await readSettings(h.ctx))).filter(({ failed }) => failed)).toEqual(
        [],
      );

      h.world.options.poisonJob = null;
      await h.runUntil(async () => h.world.jobsLeft === 0 && !(await openAlert(h, "brake")), 90, 240);
    },
  );

  it("stays braked through a long pause, and while a queue that only counts hides the next death", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 }, world: { demandDetail: "running" } });
    h.world.options.poisonJob = "worker";
    h.world.addJobs(100);
    await h.runUntil(() => brake(h), 90, 120);
    await h.set({ paused: true });
    await h.run(180, 1_800);
    expect(await brake(h)).toBeDefined();

    await h.set({ paused: false });
    for (let tick = 0; tick < 20; tick++) {
      await h.tick(120);
      expect(await brake(h)).toBeDefined();
    }
  });

  it("gets another test machine when the operator stops the first", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    h.world.options.poisonJob = "container";
    h.world.addJobs(300);
    await h.runUntil(() => brake(h), 40, 120);
    const onTest = async () => {
      const { nextTryAtMs } = await brake(h);
      return (await inState(h, "running", "loading", "parameters")).find(
        ({ rentedAt }) => rentedAt >= nextTryAtMs,
      );
    };
    await h.runUntil(onTest, 120, 120);
    h.world.options.poisonJob = null;
    await h.run(4, 120);
    await ask(h, "operator", { kind: "stop", instanceId: (await onTest()).id, force: true });
    await h.runUntil(async () => !(await brake(h)), 60, 120);
  });

  it("does not brake again whenever the survivors are idle beside a new job", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 }, world: { demandDetail: "running" } });
    h.world.options.poisonJob = "container";
    h.world.addJobs(3);
    await h.runUntil(() => brake(h), 40, 120);
    h.world.options.poisonJob = null;
    await h.runUntil(async () => !(await brake(h)), 90, 120);
    await h.run(24, 120);
    h.world.addJobs(1);
    await h.tick(0);
    expect(await brake(h)).toBeUndefined();
  });

  it("leaves no host banned when its retries end with its second victim", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 1 } });
    h.world.options.poisonJob = "container";
    h.world.addJobs(1);
    await h.runUntil(() => destroys(h).length === 2, 40);
    expect(await h.db.ban.findMany()).toEqual([]);
  });

  it("leaves no host banned whose dead machine the operator destroyed before a tick had counted it", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1 } });
    const instanceId = fleet[0].id;
    h.world.stopUnasked(fleet[0].vastId);
    await diagnoseNow(h.ctx, instanceId, "operator");
    await ask(h, "operator", { kind: "destroy", instanceId });
    await h.work();
    expect(await h.db.ban.count()).toBe(1);

    await excuseDeaths(h.ctx, { instanceIds: [], nextTryAtMs: 0 });
    expect(await h.db.ban.findMany()).toEqual([]);
  });

  it("has its victim counted although the machine is destroyed before the next tick", async () => {
    const { h, fleet } = await readyFleet(1);
    h.world.killWorkers();
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 10);
    await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id });
    expect((await h.instances())[0]).toMatchObject({ state: "destroying", diedAt: expect.any(Date) });
  });

  it("excuses recent failed starts too, since it can kill a machine before that is seen to be ready", async () => {
    const h = await quickHarness({
      settings: { min_instances: 1 },
      world: { hosts: [{ defect: "container_fails" }] },
    });
    await h.runUntil(async () => (await h.db.ban.count()) > 0, 40);
    const [first] = await h.instances();
    expect(first).toMatchObject({ firstReadyAt: null, diedAt: null });

    await excuseDeaths(h.ctx, { instanceIds: [], nextTryAtMs: 0 });
    expect(await h.db.ban.findMany()).toEqual([]);
    expect((await h.instances())[0]).toMatchObject({ failed: false, startOutcome: "excused" });
  });

  it("is suspected when machines die together, and again before they are seen to be back", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    h.world.options.poisonJob = "worker";
    h.world.addJobs(1);
    await h.runUntil(async () => (await h.alerts()).some(({ key }) => key === "brake deaths"), 24, 180);
    expect(creates(h)).toHaveLength(3);
  });

  it("is not suspected when machines stop together, once", async () => {
    const { h, fleet } = await readyFleet(3);
    for (const { vastId } of fleet) h.world.stopUnasked(vastId);
    await h.run(6);
    expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("brake");
  });
});
