import { describe, expect, it } from "vitest";
import { diagnoseNow, requestDiagnoses } from "@/server/diagnosis/diagnose";
import { actionsOf, ask, dropMinimum, inState, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";
import { describePostgres } from "@/test/postgres";
import { approve, reject } from "./approvals";
import { readCapacity } from "./capacity";
import { requestAction } from "./gate";

describe("no guesses", () => {
  it("answers 428 until the agent has looked, and again when its look has aged", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_idle_minutes: 600 } });
    const instanceId = fleet[0].id;
    await requestDiagnoses(h.ctx, [{ instanceId, reason: "the planner's own" }]);
    await h.work();
    for (const kind of ["stop", "reboot", "destroy"]) {
      expect(await ask(h, "agent", { kind, instanceId, force: true })).toMatchObject({
        status: 428,
        code: "diagnosis_required",
      });
    }
    await diagnoseNow(h.ctx, instanceId, "agent");
    await h.tick(700);
    expect(await ask(h, "agent", { kind: "reboot", instanceId })).toMatchObject({ status: 428 });
    await diagnoseNow(h.ctx, instanceId, "agent");
    expect(await ask(h, "agent", { kind: "reboot", instanceId })).toMatchObject({ outcome: "admitted" });
  });

  it("sends the release of a healthy machine to the operator while jobs wait or demand is unknown", async () => {
    const h = await quickHarness({ world: { startupMinutes: 50 }, settings: { startup_minutes: 50 } });
    h.world.addJobs(1);
    await h.run(2);
    const [{ id: instanceId }] = await h.instances();
    expect(await diagnoseNow(h.ctx, instanceId, "agent")).toMatchObject({ finding: "starting" });
    expect(await ask(h, "agent", { kind: "destroy", instanceId })).toMatchObject({
      outcome: "awaiting_approval",
    });

    h.world.state.queue.waiting.length = 0;
    h.network.intercept("demand", scripts.badGateway);
    await h.tick();
    expect(await ask(h, "agent", { kind: "stop", instanceId })).toMatchObject({
      outcome: "awaiting_approval",
    });
    expect(h.world.rentals).toHaveLength(1);
  });

  it("lets a young machine that has failed go at once, jobs waiting or not", async () => {
    const { h, fleet } = await readyFleet(1);
    h.world.addJobs(50);
    h.world.killWorkers();
    await h.set({ paused: true });
    await h.tick(240);
    await h.set({ paused: false });
    expect(await diagnoseNow(h.ctx, fleet[0].id, "agent")).toMatchObject({ finding: "failed" });
    expect(await ask(h, "agent", { kind: "destroy", instanceId: fleet[0].id })).toMatchObject({
      actions: [{ kind: "destroy", status: "pending" }],
    });
  });

  it("drains a working machine for the operator, unless they force it", async () => {
    const { h, fleet } = await readyFleet(2);
    expect(await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id })).toMatchObject({
      status: 428,
    });
    await diagnoseNow(h.ctx, fleet[0].id, "operator");
    expect(await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id })).toMatchObject({
      actions: [{ kind: "drain" }],
    });
    expect(await ask(h, "operator", { kind: "destroy", instanceId: fleet[1].id, force: true })).toMatchObject(
      { actions: [{ kind: "destroy" }] },
    );
  });

  it("does not let the agent take over the operator's drain, which waiting work would then undo", async () => {
    const { h, fleet } = await readyFleet(1);
    const destroy = { kind: "destroy", instanceId: fleet[0].id };
    await diagnoseNow(h.ctx, fleet[0].id, "operator");
    await ask(h, "operator", destroy);
    await h.work();
    expect(await ask(h, "agent", destroy)).toMatchObject({ code: "already_draining" });
  });

  it("asks before the agent or a rollout releases what the operator has rented or stopped", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_idle_minutes: 600 } });
    await dropMinimum(h);
    await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
    await ask(h, "operator", { kind: "rent", count: 1 });
    await h.run(2);
    const answers = [];
    for (const { id: instanceId } of await h.instances()) {
      await diagnoseNow(h.ctx, instanceId, "agent");
      answers.push(await ask(h, "agent", { kind: "destroy", instanceId }));
      answers.push(await ask(h, "planner", { kind: "destroy", instanceId, cause: "replaced" }));
    }
    expect(answers).toMatchObject(
      Array(4).fill({ outcome: "awaiting_approval", actions: [{ code: "held" }] }),
    );
  });

  it("holds the planner to the same proof, and to its waiting jobs", async () => {
    const { h, fleet } = await readyFleet(1);
    h.world.addJobs(50);
    await h.tick();
    const destroy = (cause) => ask(h, "planner", { kind: "destroy", instanceId: fleet[0].id, cause });
    expect(await destroy("unhealthy")).toMatchObject({ status: 428 });
    expect(await destroy("surplus")).toMatchObject({ code: "jobs_waiting" });
    expect(await destroy("cap")).toMatchObject({ code: "jobs_waiting" });
  });
});

describe("the ledger", () => {
  it("counts identical refusals on one row, with the actor, reason and evidence", async () => {
    const h = await quickHarness({ settings: { worker_image: null } });
    h.world.addJobs(7);
    await h.run(3);
    expect(await h.actions()).toMatchObject([
      {
        kind: "rent",
        actor: "planner",
        status: "refused",
        code: "no_worker_image",
        count: 3,
        evidence: { pending: 7 },
        reason: expect.stringContaining("7"),
      },
    ]);
    expect(h.network.callsTo("search")).toEqual([]);
  });

  it("records nothing when the caller's fence throws", async () => {
    const h = await quickHarness();
    await h.tick();
    const fenced = requestAction(h.ctx, { kind: "rent", count: 1 }, { actor: "agent", reason: "late" }, () =>
      Promise.reject(new Error("lost")),
    );
    await expect(fenced).rejects.toThrow("lost");
    expect(await h.actions()).toEqual([]);
  });
});

describe("autonomy", () => {
  it("under observe records what would be done and calls nothing that changes anything", async () => {
    const h = await quickHarness({ settings: { autonomy: "observe" } });
    h.world.addJobs(7);
    await h.run(3);
    expect(await h.actions()).toMatchObject([{ kind: "rent", status: "observed", count: 3 }]);
    expect(h.network.callsTo("create")).toEqual([]);
  });

  it("under approve keeps one proposal up to date, and withdraws it when the need passes", async () => {
    const h = await quickHarness({ settings: { autonomy: "approve" } });
    h.world.addJobs(7);
    await h.run(3);
    expect(await h.actions()).toMatchObject([{ status: "awaiting_approval", args: { count: 1 } }]);

    h.world.addJobs(600);
    await h.tick();
    const [old, current] = await h.actions();
    expect(current.args.count).toBeGreaterThan(1);
    await expect(approve(h.ctx, old.id, "operator")).rejects.toMatchObject({ status: 409 });

    h.world.state.queue.waiting.length = 0;
    await h.runUntil(async () => (await actionsOf(h, "rent", "awaiting_approval")).length === 0, 5);
    expect(h.network.callsTo("create")).toEqual([]);
  });

  it("uses an approval once, with another offer if the first is taken", async () => {
    const hosts = [{ dollarsPerHour: 0.5, defect: "unrentable" }, { dollarsPerHour: 0.53 }];
    const h = await quickHarness({ settings: { autonomy: "approve" }, world: { hosts } });
    h.world.addJobs(1);
    await h.tick();
    const [proposal] = await h.actions();
    expect(await approve(h.ctx, proposal.id, "operator:ops")).toMatchObject({ outcome: "admitted" });
    await expect(approve(h.ctx, proposal.id, "operator")).rejects.toMatchObject({
      code: "not_awaiting_approval",
    });
    await h.run(2);
    expect(h.world.rentals).toHaveLength(1);
    expect((await h.actions()).map(({ status }) => status)).toEqual(["approved", "failed", "done"]);
  });

  it("checks an approval again when it is used, and lets it expire", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { autonomy: "approve", approval_minutes: 5 } });
    const late = (await ask(h, "agent", { kind: "rent", count: 1 })).actions[0];
    const capped = (await ask(h, "agent", { kind: "rent", count: 2 })).actions[0];
    await h.set({ max_instances: 1 });
    expect(await approve(h.ctx, capped.id, "operator")).toMatchObject({ code: "cap_reached" });
    h.clock.advance(6 * 60_000);
    await expect(approve(h.ctx, late.id, "operator")).rejects.toThrow("expired");
    await h.tick();
    expect(h.world.rentals.map(({ id }) => id)).toEqual([fleet[0].vastId]);
  });

  it("carries an approved release through its drain, and past a pause, without asking twice", async () => {
    const { h } = await readyFleet(1, { settings: { autonomy: "approve" } });
    await dropMinimum(h);
    await h.run(2);
    const [proposal] = await actionsOf(h, "destroy", "awaiting_approval");
    expect(await inState(h, "running")).toHaveLength(1);
    await approve(h.ctx, proposal.id, "operator");
    await h.work();
    await h.set({ paused: true });
    await h.run(4);
    expect(await inState(h, "draining")).toHaveLength(1);
    await h.set({ paused: false });
    await h.runUntil(() => h.world.rentals.length === 0, 5);
    const statuses = (await actionsOf(h, "destroy")).map(({ status }) => status);
    expect(statuses).toEqual(["approved", "refused", "done"]);
  });

  it("is silent for an hour after a rejection", async () => {
    const h = await quickHarness({ settings: { autonomy: "approve" } });
    h.world.addJobs(1);
    await h.tick();
    await reject(h.ctx, (await h.actions())[0].id, "operator", "not tonight");
    await h.run(50, 1_500);
    expect(await actionsOf(h, "rent", "awaiting_approval")).toEqual([]);
    await h.tick(900);
    expect(await actionsOf(h, "rent", "awaiting_approval")).toHaveLength(1);
  });

  it("while paused makes no new decision, and still obeys the operator", async () => {
    const h = await quickHarness({ settings: { paused: true } });
    h.world.addJobs(59);
    await h.run(2);
    expect(await ask(h, "agent", { kind: "rent", count: 1 })).toMatchObject({ code: "paused" });
    await ask(h, "operator", { kind: "rent", count: 1 });
    await h.work();
    expect(h.world.rentals).toHaveLength(1);
  });
});

describe("steering", () => {
  it("stays within the operator's limits and four hours, and asks before lowering capacity under waiting jobs", async () => {
    const h = await quickHarness({ settings: { max_instances: 5, worker_image: null } });
    h.world.addJobs(5);
    await h.tick();
    const steer = (args) => ask(h, "agent", { kind: "set_capacity", minutes: 60, ...args });
    expect(await steer({ maxInstances: 6 })).toMatchObject({ code: "outside_limits" });
    expect(await steer({ minInstances: 6 })).toMatchObject({ code: "outside_limits" });
    expect(await steer({ minInstances: 2, minutes: 241 })).toMatchObject({ code: "too_long" });
    expect(await steer({ maxInstances: 0 })).toMatchObject({ outcome: "awaiting_approval" });
    expect(await steer({ minInstances: 2 })).toMatchObject({ outcome: "admitted" });
    expect(await readCapacity(h.ctx)).toMatchObject({ minInstances: 2 });
    h.clock.advance(61 * 60_000);
    expect(await readCapacity(h.ctx)).toBeNull();
  });

  it("gives the agent's ceiling none of a cap's power: it needs approval, and waiting work undoes it", async () => {
    const { h } = await readyFleet(2, { settings: { autonomy: "approve", max_idle_minutes: 600 } });
    await dropMinimum(h);
    await ask(h, "agent", { kind: "set_capacity", maxInstances: 0, minutes: 60 });
    await h.tick();
    expect(await inState(h, "running")).toHaveLength(2);
    expect(await actionsOf(h, "destroy", "awaiting_approval")).toHaveLength(2);

    await h.set({ autonomy: "auto" });
    await h.tick();
    expect(await inState(h, "draining")).toHaveLength(2);
    h.world.addJobs(500);
    await h.tick();
    expect(await inState(h, "running")).toHaveLength(2);
  });

  it("rents one machine for work that arrives under a ceiling of 0, unless the operator agreed to it", async () => {
    const h = await quickHarness();
    const closeDown = () => ask(h, "agent", { kind: "set_capacity", maxInstances: 0, minutes: 240 });
    await h.tick();
    await closeDown();
    h.world.addJobs(500);
    await h.run(2);
    expect(h.world.rentals).toHaveLength(1);

    await approve(h.ctx, (await closeDown()).actions[0].id, "operator");
    await h.runUntil(() => h.world.rentals.length === 0, 8);
  });
});

describePostgres("requests that race", (server) => {
  it("cannot both take the last slot, or the last dollar", async () => {
    const { db } = await server.createDatabase();
    const h = await quickHarness({ db, settings: { max_instances: 3 } });
    await h.tick();
    await ask(h, "operator", { kind: "rent", count: 1 });
    const race = () =>
      Promise.all(Array.from({ length: 8 }, () => ask(h, "agent", { kind: "rent", count: 1 })));
    await race();
    expect(await h.instances()).toHaveLength(3);

    await h.set({ max_instances: 20, max_dollars_per_hour: 2.5 });
    await race();
    const instances = await h.instances();
    expect(instances.length).toBeGreaterThan(3);
    expect(instances.reduce((sum, each) => sum + each.dollarsPerHour, 0)).toBeLessThanOrEqual(2.5);
  });

  it("use one approval once, and send one create for it from two replicas", async () => {
    const { db } = await server.createDatabase();
    const h = await quickHarness({ db, settings: { autonomy: "approve" } });
    h.addReplica();
    h.world.addJobs(1);
    await h.tick();
    const [proposal] = await h.actions();
    const clicks = await Promise.allSettled(
      Array.from({ length: 6 }, () => approve(h.ctx, proposal.id, "operator")),
    );
    expect(clicks.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    await h.run(2);
    expect(h.network.callsTo("create")).toHaveLength(1);
  });
});
