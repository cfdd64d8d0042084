import { describe, expect, it } from "vitest";
import { approve, reject, undoRejection } from "@/server/actions/approvals";
import { buildObservation } from "@/server/agent/observation";
import { inFull } from "@/server/constraints/explanation";
import { brakesFact } from "@/server/health/brakes";
import { createStorageWatch } from "@/server/jobs/watch-storage";
import { overviewReport } from "@/server/reports/overview";
import { readSettings } from "@/server/settings/read";
import { createAgentHarness } from "@/test/agent";
import { actionsOf, ask, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

async function withWork(settings, world = {}) {
  const h = await quickHarness({ settings, world });
  h.world.addJobs(5_000);
  await h.tick();
  return h;
}

const constraintOf = async (h) => (await overviewReport(h.ctx)).constraint;

describe("while jobs wait and nothing is rented, every view gives the same reason", () => {
  it.each([
    [
      { paused: true, max_instances: 3 },
      { kind: "paused", setting: "paused", value: true, until: null },
    ],
    [{ paused: true, max_instances: 0 }, { kind: "paused" }],
    [
      { autonomy: "observe", max_instances: 3 },
      { kind: "observe", setting: "autonomy", value: "observe" },
    ],
    [
      { autonomy: "approve", max_instances: 3 },
      { kind: "approval", action_id: 1, until: expect.any(String) },
    ],
    [{ worker_image: null }, { kind: "no_worker_image", setting: "worker_image" }],
    [{ offer_filter: "dph_total<0.0001" }, { kind: "no_offers", setting: "offer_filter" }],
    [{ max_instances: 0 }, { kind: "instance_cap", setting: "max_instances", value: 0, pool: null }],
    [{ max_dollars_per_hour: 0.01 }, { kind: "spending_cap", setting: "max_dollars_per_hour", until: null }],
    [{ max_dollars_per_day: 0.1 }, { setting: "max_dollars_per_day", value: 0.1, until: expect.any(String) }],
    [{ max_dollars_per_month: 0.1 }, { summary: "only $0.10 is left of max_dollars_per_month" }],
  ])("with %j", async (settings, expected) => {
    const h = await withWork(settings);
    const { constraint, headline } = await overviewReport(h.ctx);
    expect(h.world.rentals).toEqual([]);
    expect(constraint).toMatchObject(expected);
    expect(headline.text).toBe(`5,000 jobs wait with no worker, and ${constraint.summary}.`);
    expect((await openAlert(h, "workers_dead")).detail).toContain(inFull(constraint));
    const { text } = await buildObservation(h.ctx, await readSettings(h.ctx));
    expect(JSON.parse(text).held_back).toBe(constraint.summary);
    const capAlert = await openAlert(h, "cap_reached");
    expect(capAlert?.detail).toBe(constraint.kind.endsWith("_cap") ? inFull(constraint) : undefined);
  });
});

it("names nothing while the fleet has what the work needs, even in a pause", async () => {
  const { h } = await readyFleet(1, { settings: { max_instances: 1 } });
  await h.set({ paused: true });
  await h.tick();
  expect(await constraintOf(h)).toBeNull();
});

it("counts the machines that the same tick has rented, and the gate refuses in the same words", async () => {
  const h = await withWork({ max_instances: 3 });
  const constraint = await constraintOf(h);
  expect(constraint.message).toBe("3 of 3 instances are in use under max_instances.");
  expect(await ask(h, "operator", { kind: "rent", count: 1 })).toMatchObject({
    code: "cap_reached",
    constraint: { kind: "instance_cap", value: 3, inUse: 3 },
    actions: [{ outcome: inFull(constraint) }],
  });
});

it("names the day's cap, and what is left of it, when it releases machines", async () => {
  const { h } = await readyFleet(2);
  await h.set({ max_dollars_per_day: 0.01 });
  await h.tick();
  const { message } = await constraintOf(h);
  expect(message).toMatch(/^\$0\.00 is left of max_dollars_per_day \(\$0\.0100\)/);
  const releases = (await h.actions()).filter(({ args }) => args.cause === "cap");
  expect(releases[0].reason).toContain(message);
});

it("names the agent's steering rather than max_instances", async () => {
  const h = await quickHarness();
  await h.tick();
  await ask(h, "agent", { kind: "set_capacity", maxInstances: 1, minutes: 60 });
  const until = new Date(h.clock.now().getTime() + 3_600_000).toISOString();
  h.world.addJobs(5_000);
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "capacity_set", setting: null, value: 1, until });
});

it("names an empty account, and a queue that cannot be read", async () => {
  const h = await withWork({}, { creditDollars: 0 });
  expect(await constraintOf(h)).toMatchObject({ kind: "no_credit" });
  h.ctx.demand.read = () => Promise.reject(new Error("It is down."));
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "demand_unknown" });
});

it("names an instance list that cannot be read", async () => {
  const h = await quickHarness();
  h.network.intercept("list", scripts.badGateway);
  h.world.addJobs(5_000);
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "fleet_unknown" });
  expect(h.world.rentals).toEqual([]);
});

it("names the agent when it does the scaling and has not asked, unless a pause comes first", async () => {
  const { h } = await createAgentHarness({ settings: { scaling: "agent" } });
  h.world.addJobs(200);
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "agent_scaling", setting: "scaling", value: "agent" });
  await h.set({ paused: true });
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "paused" });
});

it("quotes the gate for a refusal that has no kind of its own", async () => {
  const h = await quickHarness();
  await createStorageWatch(h.ctx, { kind: "embedded", folder: "/no/such/folder" })();
  h.world.addJobs(5_000);
  await h.tick();
  const [{ code, outcome }] = await actionsOf(h, "rent", "refused");
  expect(code).toBe("storage_low");
  expect(await constraintOf(h)).toMatchObject({ kind: "refused", message: outcome });
});

it("names the brake, and no cap, after rentals have failed to start", async () => {
  const h = await quickHarness({
    settings: { min_instances: 3 },
    world: { brokenImages: ["acme/prover:1"] },
  });
  await h.runUntil(async () => (await brakesFact.read(h.ctx)).failedStarts !== null, 120, 120);
  await h.run(6);
  expect(await constraintOf(h)).toMatchObject({ kind: expect.stringMatching(/failed_starts|common_cause/) });
});

it("names a launch that has yet to finish a job", async () => {
  const { h } = await readyFleet(2);
  await h.set({ worker_image: "acme/prover:2" });
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "unproven_launch", value: "acme/prover:2" });
});

it("names a rejection until it ends or is undone", async () => {
  const h = await withWork({ autonomy: "approve", max_instances: 2 });
  await expect(undoRejection(h.ctx, 1, "operator")).rejects.toMatchObject({ code: "not_silenced" });
  await reject(h.ctx, 1, "operator");
  const until = new Date(h.clock.now().getTime() + 3_600_000).toISOString();
  await h.tick();
  expect(await constraintOf(h)).toMatchObject({ kind: "rejected", action_id: 1, until });
  expect(await openAlert(h, "cap_reached")).toBeUndefined();

  expect(await undoRejection(h.ctx, 1, "operator:kim")).toMatchObject({
    status: "rejected",
    outcome: "The rejection was undone by operator:kim.",
  });
  await expect(undoRejection(h.ctx, 1, "operator")).rejects.toMatchObject({ code: "not_silenced" });
  await h.tick();
  const { action_id } = await constraintOf(h);
  expect(await approve(h.ctx, action_id, "operator")).toMatchObject({ outcome: "admitted" });
});

it.each([
  [{ paused: true }, /^Fleetwarden is paused/],
  [{ autonomy: "observe" }, /^Autonomy is observe/],
  [{ autonomy: "auto" }, /^It no longer needs approval\. Renting/],
  [{ max_instances: 0 }, /max_instances is 0/],
  [{ max_dollars_per_day: 0.1 }, /\$0\.10 is left of max_dollars_per_day/],
  [{ min_instances: 0 }, /^The need has passed\.$/],
])("says why a proposal is withdrawn after %j", async (change, why) => {
  const h = await quickHarness({
    settings: { autonomy: "approve", min_instances: "min_instances" in change ? 1 : 0 },
  });
  if (!("min_instances" in change)) h.world.addJobs(500);
  await h.tick();
  await h.set(change);
  await h.tick();
  expect(await actionsOf(h, "rent", "withdrawn")).toMatchObject([{ outcome: expect.stringMatching(why) }]);
});
