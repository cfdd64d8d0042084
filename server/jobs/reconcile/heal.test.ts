import { describe, expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { activeBans } from "@/server/market/bans";
import { findOffers } from "@/server/market/offers";
import { destroyRental } from "@/sim/world/lifecycle";
import { actionsOf, ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { createHarness, scripts } from "@/test/harness";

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

describe("trouble that several machines share", () => {
  it("slows renting to one at a time for a bad image, with an alert, and blames no host", async () => {
    const h = await quickHarness({
      settings: { min_instances: 4, tick_seconds: 120 },
      world: { brokenImages: ["acme/prover:1"] },
    });
    await h.runUntil(() => openAlert(h, "brake"), 60);
    const rented = h.network.callsTo("create").length;
    for (let tick = 0; tick < 25; tick++) {
      await h.tick();
      const hopeful = (await inState(h, "unconfirmed", "loading", "parameters")).filter(
        (each) => each.id > rented && each.startOutcome === null,
      );
      expect(hopeful.length).toBeLessThanOrEqual(1);
    }
    expect(h.network.callsTo("create").length).toBeGreaterThan(rented);
    expect(await activeBans(h.ctx)).toEqual([]);

    await h.set({ worker_image: "acme/prover:2" });
    await h.runUntil(async () => (await inState(h, "running")).length === 4, 20);
  });

  it("is one incident: nothing is destroyed, and one machine is rented to test it", async () => {
    const { h, fleet } = await readyFleet(4, { settings: { tick_seconds: 240 } });
    h.world.addJobs(500);
    h.world.setSharedFault("tunnel_down");
    await h.run(60);
    expect(ids(h)).toEqual(expect.arrayContaining(fleet.map(({ vastId }) => vastId)));
    expect(ids(h).length).toBeLessThanOrEqual(5);
    expect(h.network.callsTo("reboot")).toEqual([]);
    expect((await h.alerts()).filter(({ kind }) => kind === "common_cause")).toHaveLength(1);

    h.world.setSharedFault(null);
    await h.runUntil(async () => !(await openAlert(h, "common_cause")), 15);
  });

  it("is tested again after two hours, so that a full fleet does not wait for ever", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3, tick_seconds: 900 } });
    h.world.addJobs(20);
    // The tunnel is back, but these workers will not find it again by themselves.
    const suspects = ids(h);
    for (const id of suspects) h.world.setFault(id, "tunnel_down");
    await h.run(105);
    expect(await openAlert(h, "common_cause")).toBeDefined();
    expect(ids(h)).toEqual(suspects);
    await h.runUntil(() => ids(h).length < 3, 45);
    expect(ids(h)).toEqual(suspects.slice(0, 2));
    await h.runUntil(() => h.world.jobsLeft === 0 && !ids(h).includes(suspects[0]), 75);
  });

  it("slows renting when something else destroys each new machine, and blames no host", async () => {
    const h = await createHarness({ settings: { min_instances: 3, tick_seconds: 120 } });
    await h.run(4);
    for (const rental of [...h.world.rentals]) destroyRental(h.world.state, rental);
    await h.runUntil(() => openAlert(h, "brake"), 8);
    await h.run(8);
    expect(h.world.rentals).toHaveLength(1);
    expect(await activeBans(h.ctx)).toEqual([]);
  });

  it("lets only two of five go as unhealthy in 15 minutes without approval", async () => {
    const { h, fleet } = await readyFleet(5);
    await h.set({ paused: true });
    h.world.killWorkers();
    await h.tick(240);
    for (const { id } of fleet) await diagnoseNow(h.ctx, id, "agent");
    await h.tick();
    await h.set({ paused: false });
    const outcomes = [];
    for (const { id } of fleet)
      outcomes.push((await ask(h, "agent", { kind: "destroy", instanceId: id })).actions[0].status);
    expect(outcomes).toEqual([
      "pending",
      "pending",
      "awaiting_approval",
      "awaiting_approval",
      "awaiting_approval",
    ]);
  });

  it("destroys nothing when the credit runs out, and starts the machines again when it is back", async () => {
    const { h, fleet } = await readyFleet(3, { settings: { tick_seconds: 300 } });
    h.world.state.creditDollars = 0;
    await h.run(45);
    expect(await openAlert(h, "low_credit")).toMatchObject({ severity: "critical" });
    h.world.state.creditDollars = 500;
    await h.runUntil(async () => (await inState(h, "running")).length === 3, 20);
    expect(ids(h)).toEqual(fleet.map(({ vastId }) => vastId));
  });
});

it("lets the bans of 45 hosts that each failed once expire, and counts what they removed meanwhile", async () => {
  const hosts = Array.from({ length: 45 }, () => ({ defect: "unrentable" }));
  const h = await quickHarness({ world: { hosts, searchLagSeconds: Infinity } });
  h.world.addJobs(2_000);
  await h.runUntil(async () => (await activeBans(h.ctx)).length === 45, 25);
  await h.set({ paused: true });
  await h.tick();
  const during = await findOffers(h.ctx);
  expect(during.offers).toEqual([]);
  const rowsSearched = Math.min(45, h.network.callsTo("search").at(-1).body.limit);
  expect(during.removed).toEqual({ "host banned or in use": rowsSearched });

  h.clock.advance(3_600_000);
  expect((await findOffers(h.ctx)).offers.length).toBeGreaterThan(0);
});
