import { expect, it } from "vitest";
import { adoptInstance } from "@/server/instances/adopt";
import { newLabel } from "@/server/instances/identity";
import { billingReport } from "@/server/reports/billing";
import { readSettings } from "@/server/settings/read";
import { testApi } from "@/test/api";
import { actionsOf, ask, inState, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";
import { stopAll } from "./stop-all";

const isOver = (h) => async () => !(await billingReport(h.ctx)).stopping;

it("destroys busy, stopped and adopted machines with the queue unreadable, and leaves a stranger's", async () => {
  const { h, fleet } = await readyFleet(2, { settings: { autonomy: "observe" } });
  const [stranger, adopted] = [h.world.addForeignInstance("theirs"), h.world.addForeignInstance("old")];
  h.world.addJobs(500);
  await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
  await h.run(3);
  await adoptInstance(h.ctx, adopted.id, "operator");
  h.network.intercept("demand", scripts.badGateway);
  await h.tick();

  const reply = await testApi(h.ctx).rest("POST", "/api/fleet/stop-all");
  expect([reply.status, (await reply.json()).instances.length]).toEqual([202, 3]);
  await h.runUntil(isOver(h), 3);
  expect(h.world.rentals).toEqual([stranger]);
  expect((await readSettings(h.ctx)).paused).toBe(true);
  expect(await h.db.ban.count()).toBe(0);
  expect(new Set((await actionsOf(h, "destroy")).map(({ actor }) => actor))).toEqual(new Set(["operator"]));
});

it("reaches a rental that is not sent, one whose reply was lost, and one that the books never knew", async () => {
  const h = await quickHarness();
  await h.tick();
  h.network.intercept("create", scripts.commitThen(scripts.badGateway), { times: 1 });
  await ask(h, "operator", { kind: "rent", count: 1 });
  await h.work();
  await ask(h, "operator", { kind: "rent", count: 1 });
  h.world.addForeignInstance(newLabel(h.ctx));
  expect(h.world.rentals).toHaveLength(2);

  await stopAll(h.ctx, "operator", false);
  await h.runUntil(isOver(h), 5);
  expect(h.world.rentals).toEqual([]);
  expect(h.network.callsTo("create")).toHaveLength(1);
});

it("is not over while vast.ai's list cannot be read, or still shows a machine that it said was destroyed", async () => {
  const { h, fleet } = await readyFleet(1);
  h.network.intercept("destroy", scripts.reply(200, { success: true }), { times: 1 });
  const heal = h.network.intercept("list", scripts.badGateway);
  await stopAll(h.ctx, "operator", false);
  await h.run(2);
  expect(await billingReport(h.ctx)).toMatchObject({ stopping: true, listing_error: expect.any(String) });

  heal();
  await h.tick();
  expect(await billingReport(h.ctx)).toMatchObject({ stopping: true, still_listed: [fleet[0].vastId] });
  await h.runUntil(isOver(h), 8);
  expect(h.world.rentals).toEqual([]);
});

it("with a drain, lets the job in hand finish although more wait", async () => {
  const { h } = await readyFleet(1, {
    settings: { max_instances: 1, min_jobs_per_hour: 1 },
    world: { jobsPerHour: 6 },
  });
  h.world.addJobs(5);
  await h.run(2);
  await stopAll(h.ctx, "operator", true);
  await h.runUntil(isOver(h), 20);
  expect([h.world.rentals, h.world.jobsLeft]).toEqual([[], 4]);
});

it("cuts short a drain that cannot be seen to end", async () => {
  const { h } = await readyFleet(1);
  h.network.intercept("demand", scripts.badGateway);
  await stopAll(h.ctx, "operator", true);
  await h.run(40, 600);
  expect(await inState(h, "draining")).toHaveLength(1);
  await h.runUntil(isOver(h), 30, 300);
  expect(h.world.rentals).toEqual([]);
});

it("spares what the operator rents afterwards, and ends when the operator resumes", async () => {
  const { h } = await readyFleet(1);
  const heal = h.network.intercept("destroy", scripts.badGateway);
  await stopAll(h.ctx, "operator", false);
  await h.tick();
  await ask(h, "operator", { kind: "rent", count: 1 });
  await h.run(2);
  expect(await inState(h, "destroying")).toHaveLength(1);

  await h.set({ paused: false });
  await h.tick();
  expect(await isOver(h)()).toBe(true);
  heal();
  await h.run(2);
  expect(h.world.rentals).toHaveLength(1);
});
