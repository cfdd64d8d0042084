import { describe, expect, it } from "vitest";
import { handleWorkerRequest } from "@/server/api/worker/routes";
import { HOUR_MS } from "@/server/core/clock";
import { latestTrial, startTrial } from "@/server/setup/readiness/trial";
import { scripts } from "@/sim/virtual/scripts";
import { inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";

const SUPERVISED = {
  workload: "generic",
  worker_command: "node worker.js",
  max_unattended_minutes: 30,
} as const;

describe("a machine that is left unattended", () => {
  it("is booked as having destroyed itself, costs nothing after that, and blames no host", async () => {
    const { h, fleet } = await readyFleet(1, { settings: SUPERVISED });
    await h.set({ min_instances: 0 });
    await h.clock.sleep(10 * HOUR_MS);
    await h.restart();
    await h.runUntil(async () => (await inState(h, "gone")).length === 1, 10);

    const [gone] = await h.instances();
    expect(gone).toMatchObject({ goneReason: expect.stringContaining("destroyed itself"), failed: false });
    expect(gone?.dollarsSpent - fleet[0]?.dollarsSpent).toBeLessThan(1.1 * fleet[0]?.dollarsPerHour);
    expect(await h.db.ban.count()).toBe(0);
  });

  it("blames no host when more have gone than one tick can look up", async () => {
    const { h } = await readyFleet(5, { settings: SUPERVISED });
    await h.clock.sleep(10 * HOUR_MS);
    await h.restart();
    await h.runUntil(async () => (await inState(h, "gone")).length === 5, 10);

    expect((await inState(h, "gone")).filter(({ failed }) => failed)).toEqual([]);
    expect(await h.db.ban.count()).toBe(0);
  });

  it("is booked, and its cost counted, even if no listing ever showed it", async () => {
    const h = await quickHarness({ settings: { ...SUPERVISED, min_instances: 1 } });
    await h.tick();
    await h.set({ min_instances: 0 });
    await h.clock.sleep(10 * HOUR_MS);
    await h.restart();
    await h.runUntil(async () => (await inState(h, "gone")).length === 1, 10);

    const [gone] = await h.instances();
    expect(gone).toMatchObject({ goneReason: expect.stringContaining("destroyed itself"), failed: false });
    expect(gone?.dollarsSpent).toBeCloseTo(gone?.dollarsPerHour + gone?.downloadDollars);
  });

  it("raises an alert long before its time is up, which contact clears", async () => {
    const { h } = await readyFleet(1, { settings: SUPERVISED });
    const [rental] = h.world.rentals;
    rental.ssh = "refused";
    const mend = h.network.intercept("worker", scripts.refuseConnection);
    expect(await h.runUntil(() => openAlert(h, "out_of_contact"), 15)).toBeGreaterThan(5);
    mend();
    await h.runUntil(async () => !(await openAlert(h, "out_of_contact")), 3);
    expect(h.world.rentals).toEqual([rental]);
  });

  it("is known for supervised again by a database that has never heard of it", async () => {
    const { h } = await readyFleet(1, { settings: SUPERVISED });
    await h.db.action.deleteMany();
    await h.db.instance.deleteMany();
    h.network.intercept("worker", scripts.refuseConnection);
    await h.tick();
    expect((await h.instances())[0]).toMatchObject({ vastId: 9001, supervised: true, unattendedMinutes: 30 });
  });
});

describe("while the queue cannot be read", () => {
  it("an idle GPU's machine goes after max_blind_minutes, and a job that needs no GPU finishes first", async () => {
    const { h } = await readyFleet(2, {
      settings: { ...SUPERVISED, max_blind_minutes: 12 },
      world: { demandDetail: "running", gpuReadings: "zero" },
    });
    for (const { prover } of h.world.rentals) prover.jobsPerHour = 3;
    h.world.addJobs(1);
    h.network.intercept("demand", scripts.badGateway);
    await h.run(11, 120);
    expect(h.world.rentals).toHaveLength(2);
    await h.runUntil(() => h.world.rentals.length === 1, 7);
    expect(h.world.jobsLeft).toBe(1);
    await h.runUntil(() => h.world.rentals.length === 0, 20);
    expect(h.world.jobsLeft).toBe(0);
  });

  it.each([
    ["keeps a machine whose worker comes back after it", null, "running"],
    ["replaces one whose worker goes on crashing", "crash_loop", "gone"],
  ])("a crash loop is put down to the outage, which %s", async (_, faultAfter, state) => {
    const { h } = await readyFleet(1, { settings: SUPERVISED, world: { demandDetail: "running" } });
    const mend = h.network.intercept("demand", scripts.badGateway);
    h.world.setSharedFault("crash_loop");
    await h.runUntil(() => h.db.diagnosis.count({ where: { finding: "failed" } }), 5);
    await h.run(3, 60);
    mend();
    await h.run(1);
    h.world.setSharedFault(faultAfter);
    await h.run(12, 60);
    expect((await h.instances())[0]).toMatchObject({ state, rebootedAt: null });
  });
});

it("sends the login with a private image, and warns of a doubtful variable at the next tick", async () => {
  const registryLogin = { registry: "docker.io", user: "me", token: "a-pull-token" };
  const { h } = await readyFleet(1, { config: { registryLogin } });
  expect(h.network.callsTo("create")[0]?.body).toMatchObject({
    image_login: "-u me -p a-pull-token docker.io",
  });
  await h.set({ worker_vars: { "MY-MODEL": "a" } });
  await h.tick();
  expect((await openAlert(h, "doubtful_variables"))?.detail).toContain("MY-MODEL");
});

it.each([
  [false, "passed"],
  [true, "failed"],
])("a trial whose worker's died_on_term is %s has %s", async (died, outcome) => {
  const h = await quickHarness({ settings: { ...SUPERVISED, autonomy: "observe" } });
  // The simulated worker always ends cleanly, so its report is rewritten on the way.
  h.network.intercept("worker", async ({ call, forward }) => {
    const report = call.body as { status?: { state: string } };
    if (report?.status?.state !== "ended") return forward();
    const { env } = h.world.rentals[0];
    const body = JSON.stringify({ ...report, status: { ...report.status, died_on_term: died } });
    const headers = { authorization: `Bearer ${env.FLEETWARDEN_WORKER_TOKEN}` };
    return handleWorkerRequest(h.ctx, new Request(call.url, { method: "POST", headers, body }), undefined);
  });
  h.world.addJobs(50);
  await h.tick();
  await startTrial(h.ctx, 5, "operator");
  await h.runUntil(async () => (await latestTrial(h.ctx))?.outcome !== "under_way", 30);
  const trial = await latestTrial(h.ctx);
  expect(trial?.outcome).toBe(outcome);
  expect(trial?.milestones).toContainEqual({
    name: "Worker ended cleanly on TERM",
    reached: !died,
    at: null,
  });
  expect(Boolean(await openAlert(h, "dies_on_term"))).toBe(died);
});
