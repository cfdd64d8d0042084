import { describe, expect, it } from "vitest";
import { banHost } from "@/server/market/bans";
import { actionsOf, ask, dropMinimum, inState, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

const REAL_TICK = { settings: { tick_seconds: 20 } };

/** Changes the world as vast.ai answers the first call to a route, while the other calls wait their turns. */
function afterFirst(h, route, change) {
  const script = async ({ forward }) => {
    const response = await forward();
    await change();
    return response;
  };
  h.network.intercept(route, script, { times: 1 });
}

const everyWorkerBusy = (pending) =>
  scripts.edit((body) => ({
    pending,
    running: body.workers.length,
    workers: body.workers.map((worker) => ({ ...worker, running: 1 })),
  }));

/** Releases a fleet of idle machines, and stops at the end of the tick in which the first of them is destroyed. */
async function release(count, change, patch = null) {
  const { h } = await readyFleet(count, REAL_TICK);
  afterFirst(h, "destroy", () => change(h));
  await (patch ? h.set(patch) : dropMinimum(h));
  await h.runUntil(() => h.network.callsTo("destroy").length > 0, 5);
  return h;
}

describe("a destroy that waits its turn", () => {
  it("is called off when 900 jobs arrive after the first of six, and the other five go back to work", async () => {
    const h = await release(6, (h) => h.network.intercept("demand", everyWorkerBusy(900)));
    expect(h.world.rentals).toHaveLength(5);
    expect(await actionsOf(h, "destroy", "withdrawn")).toMatchObject(
      Array(5).fill({ code: "jobs_waiting", sentAt: null, outcome: expect.stringMatching(/called off/) }),
    );
    await h.tick();
    expect(await inState(h, "running")).toMatchObject(Array(5).fill({ goneReason: null, failed: false }));
    expect(h.network.callsTo("destroy")).toHaveLength(1);
  });

  it.each([
    ["names the machine", everyWorkerBusy(0)],
    ["only counts", scripts.reply(200, { pending: 0, running: 2 })],
  ])("goes back to its drain, even for a cap, when a queue that %s shows jobs in hand", async (_, reply) => {
    let heal;
    const h = await release(3, (h) => (heal = h.network.intercept("demand", reply)), { max_instances: 0 });
    await h.run(1);
    expect(await inState(h, "draining")).toHaveLength(2);
    heal();
    await h.run(2);
    expect(h.world.rentals).toEqual([]);
  });

  it.each([
    ["the queue fails", (h) => h.network.intercept("demand", scripts.badGateway)],
    [
      "the queue stops saying what runs",
      (h) => h.network.intercept("demand", scripts.reply(200, { pending: 0 })),
    ],
  ])("goes on when %s", async (_, change) => {
    expect((await release(3, change)).world.rentals).toEqual([]);
  });

  it("goes on for a cap although jobs wait, until the cap is raised", async () => {
    const waiting = scripts.edit(({ workers }) => ({ pending: 900, running: 0, workers }));
    const h = await release(4, (h) => h.network.intercept("demand", waiting) && h.set({ max_instances: 2 }), {
      max_instances: 0,
    });
    await h.tick();
    expect(await inState(h, "running")).toHaveLength(2);
    expect(h.world.rentals).toHaveLength(2);
  });

  it.each([
    [{ paused: true }, "paused"],
    [{ autonomy: "observe" }, "observe"],
    [{ autonomy: "approve" }, "autonomy"],
    [{ min_instances: 2 }, "below_minimum"],
  ])("is called off by %o, and the machine goes once that is undone", async (patch, code) => {
    const h = await release(3, (h) => h.set(patch));
    await h.run(2);
    expect(h.world.rentals).toHaveLength(2);
    expect(await actionsOf(h, "destroy", "withdrawn")).toMatchObject([{ code }, { code }]);
    await h.set({ paused: false, autonomy: "auto", min_instances: 0 });
    await h.runUntil(() => h.world.rentals.length === 0, 5);
  });

  it("is not judged again once it has been sent", async () => {
    const { h } = await readyFleet(1, REAL_TICK);
    h.network.intercept("destroy", scripts.badGateway, { times: 1 });
    await dropMinimum(h);
    await h.runUntil(() => h.network.callsTo("destroy").length > 0, 5);
    await h.set({ paused: true });
    h.world.addJobs(900);
    await h.tick();
    expect(h.world.rentals).toEqual([]);
  });

  it("goes on after an outage in which its diagnosis and every reading have grown old", async () => {
    const { h, fleet } = await readyFleet(1);
    h.world.setFault(fleet[0].vastId, "driver");
    h.world.addJobs(20);
    await h.set({ paused: true });
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 20);
    await h.set({ paused: false });
    await ask(h, "planner", { kind: "destroy", instanceId: fleet[0].id, cause: "unhealthy" });
    h.clock.advance(3_600_000);
    h.network.intercept("demand", scripts.badGateway);
    await h.work();
    expect(h.world.rentals).toEqual([]);
  });

  it.each(["destroy", "reboot"])(
    "is called off when a silent worker is heard again before its %s",
    async (kind) => {
      const { h, fleet } = await readyFleet(1, { settings: { silent_worker_minutes: 2 } });
      const [{ id, vastId }] = fleet;
      await h.set({ paused: true });
      h.world.setFault(vastId, "tunnel_down");
      await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 10, 150);
      await h.set({ paused: false });
      expect((await ask(h, "planner", { kind, instanceId: id, cause: "unhealthy" })).outcome).toBe(
        "admitted",
      );
      h.world.setFault(vastId, null);
      h.clock.advance(30_000);
      await h.work();
      await h.run(2);
      expect(h.network.callsTo(kind)).toEqual([]);
      expect(await inState(h, "running")).toMatchObject([{ id, failed: false }]);
    },
  );

  it("puts the machine back in service when its reboot was lost on the way", async () => {
    const { h, fleet } = await readyFleet(1, { world: { demandDetail: "counts" } });
    h.world.rental(fleet[0].vastId).ssh = "refused";
    h.network.intercept("reboot", scripts.badGateway);
    await ask(h, "operator", { kind: "reboot", instanceId: fleet[0].id, force: true });
    await h.run(8);
    expect(await actionsOf(h, "reboot")).toMatchObject([{ status: "failed" }]);
    expect(await inState(h, "running")).toMatchObject([{ id: fleet[0].id }]);
  });

  it("does not cancel a start that has worked, although every reply to it is lost", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1, tick_seconds: 20 } });
    const instanceId = fleet[0].id;
    await ask(h, "operator", { kind: "stop", instanceId, force: true });
    await h.run(2);
    h.network.intercept("start", scripts.commitThen(scripts.timeOut));
    await ask(h, "operator", { kind: "start", instanceId });
    await h.run(8, 20);
    expect(await actionsOf(h, "start")).toMatchObject([{ status: "done" }]);
    expect(h.network.callsTo("stop")).toHaveLength(1);
  });

  it("leaves the machine in service when vast.ai refuses its reboot", async () => {
    const { h, fleet } = await readyFleet(1, { world: { demandDetail: "counts" } });
    const [{ id, bootedAt, readyAt }] = fleet;
    h.network.intercept("reboot", scripts.rateLimited());
    await ask(h, "operator", { kind: "reboot", instanceId: id, force: true });
    await h.runUntil(async () => (await actionsOf(h, "reboot", "failed")).length === 1, 10);
    expect(await inState(h, "running")).toMatchObject([{ id, bootedAt, readyAt }]);
  });

  it.each([
    ["the queue names it", "workers", {}],
    ["its supervisor has not said that it is ready", "counts", { worker_command: "node worker.js" }],
  ])(
    "drains a machine that holds a job while it counts as starting, when %s",
    async (_, demandDetail, settings) => {
      const { h, fleet } = await readyFleet(1, {
        settings: { ...settings, max_instances: 1 },
        world: { demandDetail },
      });
      const [{ id, vastId }] = fleet;
      h.world.addJobs(500);
      await h.run(2);
      expect(h.world.rental(vastId).prover.held).toHaveLength(1);
      await h.db.instance.update({ where: { id }, data: { state: "loading", readyAt: null } });

      await h.set({ min_instances: 0, max_instances: 0 });
      await ask(h, "planner", { kind: "destroy", instanceId: id, cause: "cap" });
      expect(await inState(h, "draining")).toMatchObject([{ id }]);
      await ask(h, "operator", { kind: "undrain", instanceId: id });
      expect(await inState(h, "loading")).toMatchObject([{ id }]);
    },
  );

  it.each([
    ["vast.ai has never listed it", { listLagSeconds: 3_600 }, () => {}],
    ["its supervisor is out of touch", {}, (h) => h.network.intercept("worker", scripts.refuseConnection)],
  ])("does not wait for a drain of a starting machine when %s", async (_, world, cutOff) => {
    const h = await quickHarness({
      settings: { min_instances: 1, startup_minutes: 50, worker_command: "node worker.js" },
      world: { startupMinutes: 20, ...world },
    });
    cutOff(h);
    await h.run(4);
    await h.set({ min_instances: 0, max_instances: 0 });
    await h.run(1);
    expect(await actionsOf(h, "drain")).toEqual([]);
    expect(h.world.rentals).toEqual([]);
  });

  it("bans no host until it is sent", async () => {
    const { h, fleet } = await readyFleet(1);
    const [{ id, vastId, hostId }] = fleet;
    h.world.setFault(vastId, "driver");
    h.world.addJobs(20);
    await h.set({ paused: true });
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 20);
    for (const paused of [true, false]) {
      await h.set({ paused: false });
      await ask(h, "planner", { kind: "destroy", instanceId: id, cause: "unhealthy" });
      await h.set({ paused });
      await h.work();
      expect(await h.db.ban.findMany()).toMatchObject(paused ? [] : [{ hostId }]);
    }
  });

  it("is the operator's to force, in a pause and in place of the planner's", async () => {
    const { h, fleet } = await readyFleet(1);
    await h.set({ paused: true, max_instances: 0 });
    await h.db.instance.updateMany({ data: { state: "loading" } });
    await ask(h, "planner", { kind: "destroy", instanceId: fleet[0].id, cause: "cap" });
    await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id, force: true });
    await h.set({ max_instances: 1 });
    h.world.addJobs(900);
    await h.work();
    expect(h.world.rentals).toEqual([]);
    expect(await actionsOf(h, "destroy")).toMatchObject([{ status: "withdrawn" }, { status: "done" }]);
  });

  it("becomes a drain when a machine that was starting has begun to work", async () => {
    const h = await quickHarness({ settings: { min_instances: 1 }, world: { speaksWorkerProtocol: false } });
    await h.run(2);
    const [{ id }] = await inState(h, "loading");
    await h.set({ max_instances: 0 });
    await ask(h, "planner", { kind: "destroy", instanceId: id, cause: "cap" });
    h.world.addJobs(50);
    h.clock.advance(150_000);
    await h.work();
    expect(h.network.callsTo("destroy")).toEqual([]);
    expect(await inState(h, "draining")).toHaveLength(1);
  });

  it.each([
    ["vast.ai has not listed it", {}, 280],
    ["its supervisor has not reported", { worker_command: "node worker.js" }, 3],
  ])("is not sent to a machine that holds a job although %s", async (_, settings, listLagSeconds) => {
    const h = await quickHarness({
      settings: { ...settings, min_instances: 1, max_instances: 1, tick_seconds: 20 },
      world: { speaksWorkerProtocol: false, listLagSeconds },
    });
    h.network.intercept("worker", scripts.refuseConnection);
    await h.runUntil(() => h.world.rentals.length === 1, 2);
    const [rental] = h.world.rentals;
    rental.ssh = "refused";
    h.world.addJobs(1);
    await h.runUntil(() => rental.prover.held.length > 0, 12);
    await h.set({ min_instances: 0, max_instances: 0 });
    await h.tick();
    expect(h.network.callsTo("destroy")).toEqual([]);
    expect(await inState(h, "draining")).toHaveLength(1);
  });
});

describe("a pause", () => {
  it("holds a drain's destroy for as long as it lasts, and waiting work still undoes the drain", async () => {
    const { h } = await readyFleet(1, REAL_TICK);
    await dropMinimum(h);
    await h.runUntil(async () => (await inState(h, "draining")).length === 1, 2);
    await h.set({ paused: true });
    await h.run(60, 600);
    expect(h.network.callsTo("destroy")).toEqual([]);
    expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("drain_stuck");
    h.world.addJobs(20);
    await h.tick();
    expect(await inState(h, "running")).toHaveLength(1);
  });

  it.each(["drain", "stop", "start"])("leaves the machine as it was before an unsent %s", async (kind) => {
    const { h, fleet } = await readyFleet(1);
    const instanceId = fleet[0].id;
    await h.set({ min_instances: 0, max_idle_minutes: 600 });
    if (kind === "start") await ask(h, "operator", { kind: "stop", instanceId, force: true });
    else if (kind === "stop") await ask(h, "operator", { kind: "drain", instanceId });
    if (kind !== "drain") await h.run(3);

    const [{ billedUntil, dollarsSpent, emptyReadings, ...before }] = await h.instances();
    expect(await ask(h, "planner", { kind, instanceId })).toMatchObject({
      actions: [{ kind, status: "pending" }],
    });
    const calls = h.network.callsTo(kind).length;
    await h.set({ paused: true });
    h.clock.advance(1_000);
    await h.work();
    expect(h.network.callsTo(kind)).toHaveLength(calls);
    expect(await h.instances()).toMatchObject([before]);
    expect((await h.actions()).at(-1)).toMatchObject({ kind, status: "withdrawn", code: "paused" });
  });
});

describe("a rental that waits its turn", () => {
  it("is called off when its host is banned, and another host is rented", async () => {
    const h = await quickHarness({ settings: { min_instances: 3, tick_seconds: 20 } });
    let hostId;
    afterFirst(h, "create", async () => {
      hostId = (await h.instances()).at(-1).hostId;
      await banHost(h.ctx, { hostId, reason: "It lost a job.", actor: "operator", hours: 1 });
    });
    await h.run(2);
    expect(await actionsOf(h, "rent", "withdrawn")).toMatchObject([{ code: "host_banned" }]);
    expect(h.world.rentals).toHaveLength(3);
    expect(h.world.rentals.map(({ host }) => host.id)).not.toContain(hostId);
  });

  it("keeps its place ahead of later ones when the cap is lowered", async () => {
    const h = await quickHarness({ settings: { min_instances: 4 } });
    afterFirst(h, "create", () => h.set({ max_instances: 2 }));
    await h.tick();
    expect((await actionsOf(h, "rent")).map(({ status }) => status)).toEqual([
      "done",
      "done",
      "withdrawn",
      "withdrawn",
    ]);
  });

  it("waits for the instance list when nobody would ask for it again", async () => {
    const h = await quickHarness();
    await h.tick();
    await ask(h, "agent", { kind: "rent", count: 1 });
    h.clock.advance(200_000);
    await h.work();
    expect(h.network.callsTo("create")).toEqual([]);
    await h.run(2);
    expect(await actionsOf(h, "rent")).toMatchObject([{ actor: "agent", status: "done" }]);
  });
});
