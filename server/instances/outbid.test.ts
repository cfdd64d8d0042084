import { expect, it } from "vitest";
import { approve } from "@/server/actions/approvals";
import { petition } from "@/server/actions/gate";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { brakesFact } from "@/server/health/brakes";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { fleetReport } from "@/server/reports/fleet";
import { ask } from "@/test/fleet";
import { createHarness, scripts } from "@/test/harness";

async function fleetOfBids(machines: number, settings = {}, world = {}) {
  const h = await createHarness({
    settings: { rental_type: "bid", min_instances: machines, startup_minutes: 3, ...settings },
    world: { hosts: Array.from({ length: 9 }, () => ({})), startupMinutes: 3, ...world },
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
  expect((await fleetReport(h.ctx)).instances).toMatchObject([
    { rental_type: "bid", outbid: true, on_demand_dollars_per_hour: expect.closeTo(0.5) },
  ]);
  const waiting = async () => (await h.actions()).filter(({ status }) => status === "awaiting_approval");
  expect(await waiting()).toMatchObject([{ kind: "destroy", args: { cause: "outbid" } }]);

  rental.host.taken = false;
  await h.runUntil(async () => (await h.instances())[0].state === "running", 15);
  expect(await waiting()).toEqual([]);
  expect(h.world.rentals).toEqual([rental]);
});

it("refuses to start an outbid machine, whose failed start would ban its host", async () => {
  const h = await fleetOfBids(1);
  await h.runUntil(() => running(h).length === 1, 10);
  await h.set({ autonomy: "approve" });
  h.world.outbid(running(h)[0].id);
  await h.run(2);
  const [{ id }] = await h.instances();
  const answer = await ask(h, "operator", { kind: "start", instanceId: id });
  await h.run(20);
  await expectNoBlame(h);
  expect(answer).toMatchObject({ outcome: "refused", code: "outbid" });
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

it("trips no brake and pages nobody when the whole fleet is outbid at once, even while it starts", async () => {
  const h = await fleetOfBids(4, { max_instances: 4 });
  await h.runUntil(() => h.world.rentals.length === 4, 5);
  await h.tick();
  for (const { id } of h.world.rentals) h.world.outbid(id);
  await h.runUntil(() => running(h).length === 4, 15);
  expect(await outbidRows(h)).toHaveLength(4);
  expect((await h.alerts()).filter(({ severity }) => severity !== "info")).toEqual([]);
  await expectNoBlame(h);
});

it("calls it outbid when a machine is taken in the middle of a drain", async () => {
  const h = await fleetOfBids(1, { max_instances: 1 });
  h.world.addJobs(10);
  await h.runUntil(async () => (await h.instances())[0]?.jobsHeld === 1, 15);
  const [{ id, vastId }] = await h.instances();
  await petition(h.ctx, {
    request: { kind: "drain", instanceId: id },
    asker: { actor: "operator", reason: "A test." },
  });
  await h.tick();
  expect((await h.instances())[0].state).toBe("draining");
  h.world.outbid(vastId);
  await h.runUntil(() => h.world.state.destroyed.length === 1 && h.world.jobsLeft === 0, 60);
  expect((await h.instances())[0].goneReason).toContain("outbid");
  await expectNoBlame(h);
});

it("does not chase the echo of its own bid on a host that it rents again and again", async () => {
  const h = await fleetOfBids(0, { max_idle_minutes: 0, wait_target_minutes: 5 }, { hosts: [{}] });
  for (let round = 1; round <= 4; round++) {
    h.world.addJobs(1);
    await h.runUntil(() => h.world.state.destroyed.length === round, 40);
  }
  expect(h.world.state.destroyed.map(({ bid }) => bid)).toEqual([0.248, 0.248, 0.248, 0.248]);
});

it("gets under a lowered cap by destroying a bid, since a stopped one could resume", async () => {
  const h = await fleetOfBids(3, { max_stopped_hours: 24 });
  await h.runUntil(() => running(h).length === 3, 10);
  await h.set({ max_dollars_per_hour: 0.35 });
  await h.runUntil(() => h.world.rentals.length === 1, 15);
  expect(running(h)).toHaveLength(1);
});

it("believes the listing when a bid turns out to be a rental on demand", async () => {
  const h = await fleetOfBids(1);
  await h.runUntil(() => running(h).length === 1, 10);
  const [rental] = running(h);
  rental.bid = undefined;
  await h.tick();
  h.world.stopUnasked(rental.id);
  await h.tick();
  expect((await h.instances())[0]).toMatchObject({
    bidDollarsPerHour: null,
    outbidAt: null,
    dollarsPerHour: expect.closeTo(0.5),
  });
});

it("makes no bid until it is told to", async () => {
  const h = await createHarness({ settings: { min_instances: 2 } });
  await h.runUntil(() => h.world.rentals.length === 2, 5);
  expect(h.world.rentals.map(({ bid }) => bid)).toEqual([undefined, undefined]);
});

it("blames nobody when only a diagnosis has seen the machine stop", async () => {
  const h = await fleetOfBids(1);
  await h.run(6);
  const [{ id, vastId }] = await h.instances();
  h.network.intercept("list", scripts.badGateway);
  h.world.outbid(vastId);

  expect(await diagnoseNow(h.ctx, id, "operator")).toMatchObject({ finding: "unknown", cause: "outbid" });
  const request = { kind: "destroy", instanceId: id, force: true } as const;
  await petition(h.ctx, { request, asker: { actor: "operator", reason: "By hand." }, mandate: null });
  await h.work();
  expect(h.world.rentals).toEqual([]);
  await expectNoBlame(h);
});
