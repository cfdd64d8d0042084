import { expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { brakesFact } from "@/server/health/brakes";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { createHarness } from "@/test/harness";

async function fleetOfBids(machines: number, settings = {}) {
  const h = await createHarness({
    settings: { rental_type: "bid", min_instances: machines, startup_minutes: 3, ...settings },
    world: { hosts: Array.from({ length: 9 }, () => ({})), startupMinutes: 3 },
  });
  return h;
}
const running = (h) => h.world.rentals.filter(({ phase }) => phase === "running");
const outbidRows = async (h) => (await h.actions()).filter(({ args }) => args.cause === "outbid");

async function expectNoBlame(h) {
  expect(await h.db.ban.count()).toBe(0);
  expect(await brakesFact.read(h.ctx)).toEqual({ commonCause: null, failedStarts: null });
  for (const each of await h.instances()) {
    expect(each).toMatchObject({ failed: false, diedAt: null });
    expect([null, "worked"]).toContain(each.startOutcome);
  }
}

it("replaces machines that are outbid one after another, and blames nobody", async () => {
  const h = await fleetOfBids(4, { max_instances: 4 });
  await h.runUntil(() => running(h).length === 4, 10);
  await h.run(2);
  const first = running(h).map(({ id }) => id);
  expect(running(h).map(({ bid }) => bid)).toEqual([0.248, 0.248, 0.248, 0.248]);
  h.world.addJobs(100);
  for (const id of first) {
    h.world.outbid(id);
    await h.tick();
    await expectNoBlame(h);
  }
  await h.runUntil(() => running(h).length === 4, 10);

  expect(h.world.state.destroyed.map(({ id }) => id)).toEqual(first);
  expect(await outbidRows(h)).toMatchObject(
    first.map((vastId) => ({
      vastId,
      kind: "destroy",
      status: "done",
      unhealthy: false,
      reason: expect.stringContaining("outbid"),
    })),
  );
  await expectNoBlame(h);
});

it("destroys what bids that were too low have left, and counts no failed start or download", async () => {
  const h = await fleetOfBids(0);
  await h.set({ min_instances: 1 });
  await h.tick();
  // The search is still fresh when the floors rise.
  for (const host of h.world.state.hosts) host.floorShare = 0.8;
  await h.set({ min_instances: 4 });
  await h.runUntil(() => h.world.state.destroyed.length >= 3, 5);

  const lost = (await h.instances()).filter(({ outbidAt }) => outbidAt !== null);
  expect(lost.length).toBeGreaterThanOrEqual(3);
  expect(new Set(lost.map(({ hostId }) => hostId)).size).toBe(lost.length);
  for (const { dollarsSpent } of lost) expect(dollarsSpent).toBeLessThan(0.02);
  await expectNoBlame(h);
});

it("counts an outbid machine at its running price until it is destroyed, since it may resume", async () => {
  const h = await fleetOfBids(1, { max_dollars_per_hour: 0.5 });
  await h.runUntil(() => running(h).length === 1, 10);
  await h.set({ autonomy: "approve" });
  const [rental] = running(h);
  h.world.outbid(rental.id);
  await h.run(2);
  const [{ dollarsSpent }] = await h.instances();
  await h.run(6);

  const instances = await h.instances();
  expect(fleetDollarsPerHour(instances)).toBeCloseTo(0.298);
  expect(instances[0].dollarsSpent - dollarsSpent).toBeCloseTo(0.005, 3);
  const waiting = async () => (await h.actions()).filter(({ status }) => status === "awaiting_approval");
  expect(await waiting()).toMatchObject([{ kind: "destroy", args: { cause: "outbid" } }]);

  rental.host.taken = false;
  await h.runUntil(async () => (await h.instances())[0].state === "running", 15);
  expect(await waiting()).toEqual([]);
  expect(h.world.rentals).toEqual([rental]);
});

it("does not let the approval of a bid pay the price on demand", async () => {
  const h = await fleetOfBids(1, { autonomy: "approve" });
  await h.run(2);
  const [proposal] = await h.actions();
  expect(proposal.args).toMatchObject({ maxDollarsPerHour: 0.33 });
  await h.set({ rental_type: "on_demand" });
  expect(await approve(h.ctx, proposal.id, "operator")).toMatchObject({
    outcome: "refused",
    code: "no_offers",
  });
});

it("does not take the end of the credit for being outbid", async () => {
  const h = await fleetOfBids(1);
  await h.runUntil(() => running(h).length === 1, 10);
  h.world.state.creditDollars = 0;
  await h.run(3);
  h.world.state.creditDollars = 100;
  await h.runUntil(() => running(h).length === 1, 20);
  expect(await outbidRows(h)).toEqual([]);
});
