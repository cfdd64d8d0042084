import { describe, expect, it } from "vitest";
import { BARE_READING } from "@/server/demand/types";
import { pastRentals } from "@/server/market/history";
import { readSettings } from "@/server/settings/read";
import { actionsOf, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

const destroys = (h) => h.network.callsTo("destroy");
const creates = (h) => h.network.callsTo("create");

describe("jobs that fail", () => {
  it.each([
    [1, 1],
    [2, 4],
  ])("cost none of %i workers when they come in batches", async (count, max_instances) => {
    const { h } = await readyFleet(count, {
      settings: { max_instances, wait_target_minutes: 600 },
    });
    for (const goodJobs of [0, 4]) {
      h.world.state.queue.badJobs = 8;
      h.world.addJobs(8 + goodJobs);
      await h.run(16, 120);
    }
    expect(h.world.state.queue.completed).toBe(4);
    expect(await actionsOf(h, "drain")).toEqual([]);
    expect(creates(h)).toHaveLength(count);
  });

  it("never take the last worker out, and one success frees the others", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    h.world.state.queue.badJobs = 500;
    h.world.addJobs(500);
    await h.runUntil(async () => (await inState(h, "draining")).length === 2, 15);
    await h.run(5);
    expect(await inState(h, "running")).toHaveLength(1);
    expect(await openAlert(h, "common_cause")).toBeDefined();

    h.world.state.queue.badJobs = 0;
    await h.run(3);
    expect(await inState(h, "running")).toHaveLength(3);
    expect(await openAlert(h, "common_cause")).toBeUndefined();
    expect(destroys(h)).toEqual([]);
  });

  it("are not put down to the hosts by a new machine that has finished nothing yet", async () => {
    const { h } = await readyFleet(2, { settings: { max_instances: 2 } });
    h.world.state.queue.badJobs = 500;
    h.world.addJobs(500);
    await h.runUntil(() => openAlert(h, "common_cause"), 16, 120);
    await h.run(2);
    // A job that fails at once is seldom seen in hand.
    const betweenJobs = (body) => ({
      ...body,
      workers: body.workers.map((each) => ({ ...each, running: 0 })),
    });
    h.network.intercept("demand", scripts.edit(betweenJobs));
    await h.set({ max_instances: 3 });
    await h.run(5, 30);
    expect(creates(h)).toHaveLength(3);
    expect([...h.network.callsTo("reboot"), ...destroys(h)]).toEqual([]);
  });

  it("are a machine's fault when its peer succeeds, although its logs name no cause", async () => {
    const { h, fleet } = await readyFleet(2, { settings: { max_instances: 2 } });
    h.world.addJobs(100);
    const { prover } = h.world.rental(fleet[0].vastId);
    Object.assign(prover, { jobsPerHour: 0.001 });
    for (let minute = 0; minute < 5; minute++) {
      prover.failedAtMs.push(h.clock.now().getTime());
      await h.tick();
    }
    expect(await actionsOf(h, "drain")).toMatchObject([{ instanceId: fleet[0].id }]);
  });
});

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

  it("leaves no host banned when its retries end with its second victim", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 1 } });
    h.world.options.poisonJob = "container";
    h.world.addJobs(1);
    await h.runUntil(() => destroys(h).length === 2, 40);
    expect(await h.db.ban.findMany()).toEqual([]);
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

describe("a reply that does not change", () => {
  it("is suspected, and condemns no machine, when its oldest job grows no older", async () => {
    const h = await quickHarness({
      settings: { max_instances: 3, max_startup_minutes: 8 },
      world: { speaksWorkerProtocol: false },
    });
    h.world.addJobs(500);
    h.world.options.demandFault = "frozen";
    await h.run(40, 120);
    expect(await openAlert(h, "stale_demand")).toMatchObject({ detail: expect.stringMatching(/frozen/) });
    expect(destroys(h)).toEqual([]);
    expect(await openAlert(h, "brake")).toBeUndefined();

    h.world.options.demandFault = null;
    await h.run(2);
    expect(await openAlert(h, "stale_demand")).toBeUndefined();
    expect(await inState(h, "running")).toHaveLength(3);
  });

  it.each([
    ["in all", { oldestPendingSeconds: 40 }],
    ["by job type", { queue: [{ type: "render", pending: 7, running: 0, oldestPendingSeconds: 40 }] }],
  ])("is recognised within a short start-up, by the age that it gives %s", async (_, age) => {
    const h = await quickHarness({
      settings: { paused: true, startup_minutes: 1, max_startup_minutes: 2 },
      demand: { cordonDelaySeconds: 0, read: async () => ({ ...BARE_READING, pending: 7, ...age }) },
    });
    await h.run(4);
    expect(await openAlert(h, "stale_demand")).toMatchObject({ detail: expect.stringMatching(/frozen/) });
  });

  it("gives the agent no finding against a worker that it leaves out", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 1, silent_worker_minutes: 2 } });
    const cached = { pending: 50, running: 0, oldest_pending_seconds: 40, workers: [] };
    h.network.intercept("demand", scripts.reply(200, cached));
    await h.run(8, 120);
    const diagnoses = await h.db.diagnosis.findMany({ orderBy: { id: "asc" } });
    expect(diagnoses.at(-1)).toMatchObject({ finding: "unknown", cause: "source_frozen" });
  });

  it("does not make its waiting jobs a reason to release the workers that it shows idle", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    await h.set({ min_instances: 0 });
    const frozen = { pending: 50, running: 0, oldest_pending_seconds: 40, completed_last_15m: 9 };
    h.network.intercept(
      "demand",
      scripts.edit(({ workers }) => ({ ...frozen, workers })),
    );
    await h.run(18, 120);
    expect(await actionsOf(h, "drain")).toEqual([]);
  });

  it.each([
    ["is empty", () => ({ pending: 0, running: 0, oldestPendingSeconds: 0 })],
    ["gives no age", () => ({ pending: 7, running: 1 })],
    ["has only new jobs", () => ({ pending: 1, running: 1, oldestPendingSeconds: 0 })],
    ["has an ageing job", (reads) => ({ pending: 7, running: 1, oldestPendingSeconds: 300 * reads })],
    ["is refreshed seldom", (reads) => ({ pending: 7, oldestPendingSeconds: 1 + Math.floor(reads / 2) })],
  ])("is believed when the queue %s", async (_, reading) => {
    let reads = 0;
    const h = await quickHarness({
      settings: { paused: true },
      demand: { cordonDelaySeconds: 0, read: async () => ({ ...BARE_READING, ...reading(++reads) }) },
    });
    await h.run(35, 300);
    expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("stale_demand");
  });
});

describe("demand that comes and goes", () => {
  it("throws no start-up away, and raises an alert, when it alternates", async () => {
    const h = await quickHarness({
      settings: { max_instances: 5, tick_seconds: 20 },
      world: { demandFault: "alternates", startupMinutes: 4 },
    });
    h.world.addJobs(500);
    await h.run(8);
    expect(creates(h)).toHaveLength(5);
    expect(destroys(h)).toEqual([]);
    expect(await actionsOf(h, "drain")).toEqual([]);
    expect(await openAlert(h, "demand_alternates")).toBeDefined();
  });

  it("holds one machine, not the fleet, when the work that alternates is never taken", async () => {
    const h = await quickHarness({ settings: { max_instances: 3 }, world: { demandFault: "alternates" } });
    h.world.state.queue.blocked = true;
    h.world.addJobs(500);
    await h.run(44, 120);
    expect(h.world.rentals).toHaveLength(1);
    expect(creates(h)).toHaveLength(3);
  });

  it("gives start-ups up, with no alert, once it has stayed away", async () => {
    const h = await quickHarness({
      settings: { max_instances: 3, max_idle_minutes: 0, tick_seconds: 20 },
      world: { startupMinutes: 30 },
    });
    h.world.addJobs(500);
    await h.run(1);
    h.world.state.queue.waiting.length = 0;
    await h.run(1);
    expect(destroys(h)).toEqual([]);
    await h.runUntil(() => destroys(h).length > 0, 3);
    expect(await openAlert(h, "demand_alternates")).toBeUndefined();
  });
});

it("holds a failure against a host only under the image that failed", async () => {
  const { h, fleet } = await readyFleet(2);
  await h.db.instance.update({
    where: { id: fleet[0].id },
    data: { startOutcome: "dud", firstReadyAt: null },
  });
  await h.db.instance.update({ where: { id: fleet[1].id }, data: { failed: true } });
  const history = (worker_image) => pastRentals(h.ctx, { jobs_per_hour: 60, worker_image });

  expect(await history("acme/prover:1")).toMatchObject([{ startupMinutes: null }, { failed: true }]);
  expect(await history("acme/prover:2")).toMatchObject([{ hostId: fleet[1].hostId, failed: false }]);
});
