import { expect, it } from "vitest";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { ask, inState, openAlert, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

it("keeps a destroy going, and counted, through a 429, a 502, a failure in a 200 and a restart", async () => {
  const { h, fleet } = await readyFleet(1, { settings: { max_instances: 1 } });
  for (const script of [scripts.rateLimited(), scripts.badGateway, scripts.reply(200, { success: false })]) {
    h.network.intercept("destroy", script, { times: 1 });
  }
  await h.set({ min_instances: 0 });
  await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id, force: true });

  while (h.network.callsTo("destroy").length < 3) {
    await h.work();
    expect(await inState(h, "destroying")).toHaveLength(1);
    expect(fleetDollarsPerHour(await h.instances())).toBeCloseTo(fleet[0].dollarsPerHour);
    expect(await ask(h, "operator", { kind: "rent", count: 1 })).toMatchObject({ code: "cap_reached" });
    await h.restart();
    h.clock.advance(10_000);
  }
  await h.tick();
  expect(h.world.rentals).toEqual([]);
  expect(await inState(h, "gone")).toHaveLength(1);
});

it("never takes a refused key for proof that the instance is gone, and repeats within a minute", async () => {
  const { h, fleet } = await readyFleet(1);
  await h.set({ min_instances: 0 });
  await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id, force: true });
  await h.set({ paused: true });
  const heal = h.network.intercept("vast", scripts.keyRefused);
  await h.run(6, 120);

  expect(await inState(h, "destroying")).toHaveLength(1);
  expect((await openAlert(h, "destroy_failing")).detail).toMatch(/key was refused/);
  const times = h.network.callsTo("destroy").map(({ atMs }) => atMs);
  expect(Math.max(...times.slice(1).map((time, index) => time - times[index]))).toBeLessThanOrEqual(60_000);

  heal();
  await h.tick();
  expect(h.world.rentals).toEqual([]);
});

it("destroys again an instance that is still listed long after vast.ai confirmed it", async () => {
  const { h, fleet } = await readyFleet(1);
  await h.set({ min_instances: 0 });
  h.network.intercept("destroy", scripts.reply(200, { success: true }), { times: 1 });
  await ask(h, "operator", { kind: "destroy", instanceId: fleet[0].id, force: true });
  await h.run(8, 120);
  expect(h.world.rentals).toEqual([]);
  expect(h.network.callsTo("destroy")).toHaveLength(2);
});
