import { describe, expect, it } from "vitest";
import { actionsOf, ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

describe("an instance list that cannot be trusted", () => {
  it.each([
    [
      "410",
      scripts.reply(410, { success: false, error: "deprecated_endpoint", msg: "Use v1" }),
      /410|deprecated/,
    ],
    [
      "a failure inside a 200",
      scripts.reply(200, { success: false, msg: "backend is sad" }),
      /backend is sad/,
    ],
    ["an empty object", scripts.reply(200, {}), /instances/],
    ["an empty body", scripts.reply(200, ""), /empty/],
    ["a refused key", scripts.keyRefused, /key was refused/],
  ])("leads to no second rental and nothing lost when it is %s", async (_, script, realError) => {
    const h = await quickHarness();
    h.world.addJobs(1);
    await h.tick();
    h.network.intercept("list", script);
    h.world.addJobs(500);
    await h.run(12, 240);

    expect(h.network.callsTo("create")).toHaveLength(1);
    expect(await inState(h, "gone", "destroying")).toEqual([]);
    expect(await openAlert(h, "stale_listing")).toMatchObject({
      severity: "critical",
      detail: expect.stringMatching(realError),
    });
  });

  it("gives back a working machine that it had denied, with no new start-up", async () => {
    const { h, fleet } = await readyFleet(1, { world: { demandDetail: "counts" } });
    const [{ id, bootedAt }] = fleet;
    const undo = [
      h.network.intercept(
        "list",
        scripts.edit((body) => ({ ...body, instances: [], total_instances: 0, instances_found: 0 })),
      ),
      h.network.intercept("show", scripts.reply(200, { instances: null })),
    ];
    await h.set({ paused: true });
    await h.runUntil(async () => (await inState(h, "gone")).length === 1, 10);
    for (const each of undo) each();
    await h.tick();
    expect(await inState(h, "running")).toMatchObject([{ id, bootedAt }]);
  });

  it("is discarded whole when its second page answers 429", async () => {
    const h = await quickHarness();
    for (let index = 0; index < 26; index++) h.world.addForeignInstance(`other-${index}`);
    await h.tick();
    h.network.intercept("list", scripts.rateLimited(), {
      when: (call) => call.url.searchParams.has("after_token"),
    });
    await h.run(2);
    expect(await inState(h, "gone")).toEqual([]);
    expect(await h.instances()).toHaveLength(26);
    expect(await openAlert(h, "stale_listing")).toBeDefined();
  });

  it("does not take a rental for a phantom when one list lagged and the later ones failed", async () => {
    const h = await quickHarness({ world: { listLagSeconds: 90, speaksWorkerProtocol: false } });
    h.world.addJobs(1);
    await h.run(2);
    expect(await inState(h, "unconfirmed")).toMatchObject([{ missingSince: expect.any(Date) }]);
    h.network.intercept("list", scripts.badGateway);
    await h.tick(600);
    expect(await actionsOf(h, "destroy")).toEqual([]);
  });

  it("does not lose a machine whose worker reports before vast.ai lists it", async () => {
    const h = await quickHarness();
    Object.assign(h.world.options, { listLagSeconds: 240, startupMinutes: 2 });
    h.world.addJobs(1);
    await h.run(2, 20);
    expect(await h.instances()).toMatchObject([
      { listedAt: null, goneAt: null, workerUuid: expect.any(String) },
    ]);
  });

  it("does not bring back a machine that we destroyed before it was first listed", async () => {
    const h = await quickHarness({ world: { listLagSeconds: 240, speaksWorkerProtocol: false } });
    h.world.addJobs(1);
    await h.run(3, 60);
    const [{ id }] = await h.instances();
    await ask(h, "operator", { kind: "destroy", instanceId: id, force: true });
    await h.run(4, 60);
    const states = await h.db.stateChange.findMany({ where: { instanceId: id }, orderBy: { id: "asc" } });
    expect(states.map(({ state }) => state)).toEqual(["unconfirmed", "running", "destroying", "gone"]);
  });

  it("pauses the idle timers", async () => {
    const { h, fleet } = await readyFleet(1);
    h.network.intercept("list", scripts.badGateway);
    await h.run(2);
    expect(await h.instances()).toMatchObject([{ idleSeconds: fleet[0].idleSeconds }]);
  });

  it("does not lose a machine that it omits and vast.ai still knows by id", async () => {
    const { h } = await readyFleet(1);
    h.network.intercept(
      "list",
      scripts.reply(200, { success: true, total_instances: 0, next_token: null, instances: [] }),
    );
    await h.run(15, 180);
    expect(await inState(h, "running")).toHaveLength(1);
    expect(h.network.callsTo("create")).toHaveLength(1);
  });

  it("gives a machine up once vast.ai denies it by id too", async () => {
    const { h, fleet } = await readyFleet(1);
    await h.ctx.provider.destroy(fleet[0].vastId);
    await h.run(3);
    expect((await h.instances())[0]).toMatchObject({
      state: "gone",
      goneReason: expect.stringContaining("outside"),
    });
  });
});
