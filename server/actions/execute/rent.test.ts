import { describe, expect, it } from "vitest";
import { activeBans } from "@/server/market/bans";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { actionsOf, ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

const SLOW = { settings: { startup_minutes: 50 }, world: { startupMinutes: 50 } };

const hideInstances = scripts.edit((body) => ({
  ...body,
  instances: [],
  total_instances: 0,
  instances_found: 0,
}));

describe("renting exactly once", () => {
  it("takes two different hosts when every search repeats two offers on one", async () => {
    const hosts = [{ dollarsPerHour: 0.3, offers: 2 }, { dollarsPerHour: 0.6 }];
    const h = await quickHarness({
      settings: { min_instances: 2 },
      world: { hosts, searchLagSeconds: Infinity },
    });
    await h.run(4);
    expect(h.network.callsTo("create")).toHaveLength(2);
    expect(new Set(h.world.rentals.map(({ host }) => host)).size).toBe(2);
  });

  it.each([
    ["times out", scripts.commitThen(scripts.timeOut)],
    ["answers success:false with the id", scripts.edit((body) => ({ ...body, success: false }))],
    ["answers success:false and no more", scripts.commitThen(scripts.reply(200, { success: false }))],
  ])("finds by its label a create that commits, %s, and is left out of two lists", async (_, script) => {
    const h = await quickHarness({ ...SLOW, world: { ...SLOW.world, speaksWorkerProtocol: false } });
    h.network.intercept("create", script, { times: 1 });
    h.world.addJobs(1);
    await h.tick();
    h.network.intercept("list", hideInstances, { times: 2 });
    await h.run(2);
    expect(await inState(h, "unconfirmed")).toHaveLength(1);
    await h.run(8, 240);

    expect(h.network.callsTo("create")).toHaveLength(1);
    const [{ id, label }] = h.world.rentals;
    expect(await h.instances()).toMatchObject([{ vastId: id, label, managed: true, state: "loading" }]);
    expect(await actionsOf(h, "rent")).toMatchObject([{ status: "done", vastId: id }]);
  });

  it("rents again only when good listings have omitted an unclear create for five minutes", async () => {
    const h = await quickHarness(SLOW);
    h.network.intercept("create", scripts.timeOut, { times: 1 });
    h.world.addJobs(1);
    await h.run(6);
    expect(h.network.callsTo("create")).toHaveLength(1);
    await h.run(3);
    expect(h.world.rentals).toHaveLength(1);
    expect((await actionsOf(h, "rent")).map(({ status }) => status)).toEqual(["failed", "done"]);
  });

  it("destroys an id that is never listed, frees its slot, and still watches its label", async () => {
    const h = await quickHarness({ ...SLOW, settings: { ...SLOW.settings, max_instances: 1 } });
    h.network.intercept("create", scripts.reply(200, { success: true, new_contract: 777 }), { times: 1 });
    h.world.addJobs(1);
    await h.run(10);
    expect(h.network.callsTo("destroy").map(({ id }) => id)).toEqual([777]);
    expect(h.world.rentals).toHaveLength(1);

    const [phantom] = await h.instances();
    await h.set({ max_instances: 2 });
    h.world.addForeignInstance(phantom.label);
    await h.tick();
    expect(
      (await h.instances()).filter(({ label, state }) => label === phantom.label && state !== "gone"),
    ).toMatchObject([{ managed: true }]);
  });

  it("resumes after a crash an intent that was never sent", async () => {
    const h = await quickHarness();
    await h.tick();
    await ask(h, "operator", { kind: "rent", count: 1 });
    await h.restart();
    await h.run(2);
    expect(h.network.callsTo("create")).toHaveLength(1);
  });

  it("calls off unsent rentals when the operator pauses, without waiting for their turns", async () => {
    const h = await quickHarness();
    await h.tick();
    await ask(h, "agent", { kind: "rent", count: 2 });
    await h.set({ paused: true });
    const pausedAt = h.clock.now();
    await h.work();
    expect(h.clock.now()).toEqual(pausedAt);
    expect(h.network.callsTo("create")).toEqual([]);
    expect(fleetDollarsPerHour(await h.instances())).toBe(0);
  });

  it("does not retry a taken offer behind the planner's back, which would rent twice for one need", async () => {
    const hosts = [{ dollarsPerHour: 0.1, defect: "unrentable" }, {}, {}];
    const h = await quickHarness({ ...SLOW, world: { ...SLOW.world, hosts } });
    h.world.addJobs(1);
    await h.tick();
    expect(await actionsOf(h, "rent")).toMatchObject([{ status: "failed" }]);
    await h.run(2);
    expect(h.world.rentals).toHaveLength(1);
  });

  it.each([
    ["while it starts", 0],
    ["when it is first seen at work", 15],
  ])("destroys the second instance of a create that was carried out twice, %s", async (_, unseenMinutes) => {
    const h = await quickHarness({ settings: { max_instances: 2 }, world: { speaksWorkerProtocol: false } });
    h.world.addJobs(1);
    await h.tick();
    const [first] = h.world.rentals;
    const { id: offerId } = (
      await h.ctx.provider.search({ filter: "", diskGb: 250, excludeHostIds: [] })
    ).offers.at(-1);
    await h.ctx.provider.create(
      { offerId, label: first.label, image: "acme/prover:1", diskGb: 250, env: {}, onstart: "" },
      async () => {},
    );
    await h.set({ max_idle_minutes: 600, min_instances: 1 });
    h.clock.advance(unseenMinutes * 60_000);
    await h.run(5);
    expect(h.world.rentals).toEqual([first]);
  });
});

describe("offers", () => {
  it("skips one with no core count and uses the rest", async () => {
    const hosts = [{ dollarsPerHour: 0.2, cpuCores: null }, { dollarsPerHour: 0.6 }];
    const h = await quickHarness({ world: { hosts } });
    h.world.addJobs(1);
    await h.tick();
    expect(h.world.rentals.map(({ host }) => host.dollarsPerHour)).toEqual([0.6]);
  });

  it("remembers a cheap one that always fails to rent, and loses no healthy machine to it", async () => {
    const hosts = [{ dollarsPerHour: 0.1, defect: "unrentable" }, { dollarsPerHour: 0.8 }];
    const { h, fleet } = await readyFleet(1, { world: { hosts } });
    expect(await activeBans(h.ctx)).toMatchObject([
      { reason: expect.stringContaining("could not be rented") },
    ]);
    h.world.addJobs(200);
    await h.run(120, 600);
    expect(h.world.rentals.map(({ id }) => id)).toEqual([fleet[0].vastId]);
    expect(h.network.callsTo("create").length).toBeLessThanOrEqual(6);
  });

  it("are not searched for while the quota is spent, with the reason shown, and destroys go on", async () => {
    const { h, fleet } = await readyFleet(1);
    h.clock.advance(2 * 3_600_000);
    h.network.intercept("search", scripts.searchQuotaExceeded(6 * 3_600));
    const searches = h.network.callsTo("search").length;
    await h.set({ min_instances: 3 });
    await h.tick();
    await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id, force: true });
    await h.run(5 * 60, 1_800);

    expect(h.network.callsTo("search")).toHaveLength(searches + 1);
    expect((await openAlert(h, "cannot_rent")).detail).toMatch(/quota/);
    expect(h.world.rentals).toEqual([]);
  });

  it("are searched for only on need, in small pages, and once for several rentals", async () => {
    const h = await quickHarness();
    await h.run(30, 600);
    expect(h.network.callsTo("search")).toEqual([]);
    await h.set({ min_instances: 4 });
    await h.run(3);
    expect(h.world.rentals).toHaveLength(4);
    expect(h.network.callsTo("search")).toHaveLength(1);
    expect(h.network.callsTo("search")[0].body.limit).toBeLessThanOrEqual(64);
  });

  it("are not tried one after another when the account lacks credit", async () => {
    const h = await quickHarness();
    h.network.intercept(
      "create",
      scripts.reply(400, { success: false, error: "insufficient_credit", msg: "Your account lacks credit" }),
    );
    h.world.addJobs(1);
    await h.run(30);
    expect(h.network.callsTo("create").length).toBeLessThan(10);
    expect(await activeBans(h.ctx)).toEqual([]);
    expect(await openAlert(h, "cannot_rent")).toMatchObject({
      severity: "warning",
      detail: expect.stringMatching(/credit/),
    });
  });
});
