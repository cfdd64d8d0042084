import { expect, it } from "vitest";
import { verdictOn } from "@/components/what-if/verdict";
import { DAY_MS } from "@/server/core/clock";
import { replay } from "@/sim/benchmark/replay";
import { createHarness } from "@/test/harness";
import { costsReport } from "./costs";
import { questionSchema, whatIf, whatIfBasis } from "./what-if";

const ask = async (h, changes = {}, days = 14) =>
  (await whatIf(h.ctx, questionSchema.parse({ changes, days }), async (replays) => replays.map(replay)))
    .scenarios;

/** An installation that rents nothing, and finds 400 jobs in the queue. */
async function installed(settings = {}) {
  const h = await createHarness({ settings: { autonomy: "observe", ...settings } });
  h.world.addJobs(400);
  await h.run(2);
  return h;
}

it("replays the jobs that were queued at installation, or before the period began", async () => {
  const h = await installed();
  expect(await ask(h)).toMatchObject([{ jobs: 400, jobs_left: 0 }]);
  await h.tick((2 * DAY_MS) / 1_000);
  expect(await ask(h, {}, 1)).toMatchObject([{ jobs: 400 }]);
});

it("replays as many jobs as Costs counts", async () => {
  const h = await createHarness({
    settings: { jobs_per_hour: 1_000, startup_minutes: 1, wait_target_minutes: 3, max_instances: 2 },
    world: { jobsPerHour: 1_000, startupMinutes: 1 },
  });
  for (const jobs of [100, 40, 60]) {
    h.world.addJobs(jobs);
    await h.run(3);
  }
  await h.runUntil(() => h.world.jobsLeft === 0, 6);
  expect((await costsReport(h.ctx, "2026-03")).total.jobs).toBeCloseTo(200);
  expect(await ask(h)).toMatchObject([{ jobs: 200 }]);
});

it("agrees with Costs on jobs that come and go between two readings", async () => {
  const h = await createHarness({
    settings: { jobs_per_hour: 3_600, startup_minutes: 1, min_instances: 1, max_instances: 1 },
    world: { jobsPerHour: 3_600, startupMinutes: 1, demandDetail: "counts" },
  });
  await h.run(5);
  for (let minute = 0; minute < 25; minute++) {
    h.world.addJobs(10);
    await h.tick(60);
  }
  expect((await costsReport(h.ctx, "2026-03")).total.jobs).toBeCloseTo(250);
  expect(await ask(h)).toMatchObject([{ jobs: 250 }]);
});

it("calls it no saving when no machine fits under a cap", async () => {
  const [current, changed] = await ask(await installed(), { max_dollars_per_hour: 0.1 });
  expect(changed).toMatchObject({ dollars: 0, jobs: 0, jobs_left: 400 });
  expect(verdictOn(current, changed)).toMatchObject({
    tone: "bad",
    title: "With these changes, 400 of 400 jobs would never start.",
  });
});

it.each([{ max_dollars_per_hour: 0.1 }, { max_instances: 0 }])(
  "says so when the current %o lets no job start",
  async (settings) => {
    const [current] = await ask(await installed(settings));
    expect(verdictOn(current, undefined).title).toMatch(/^With the current settings, 400 of 400/);
  },
);

it("names a missed target in the same sentence as the saving", async () => {
  const [current, changed] = await ask(await installed(), { max_instances: 1 });
  expect(verdictOn(current, changed).title).toMatch(/less, and the target of .* is missed/);
});

it.each([{ min_instances: 5, max_instances: 3 }, { min_instances: 9 }, { max_instances: 1 }])(
  "refuses %o, which puts the minimum above the maximum",
  async (changes) => {
    const h = await createHarness({ settings: { min_instances: 2, max_instances: 8 } });
    await expect(ask(h, changes)).rejects.toMatchObject({
      status: 400,
      message: expect.stringContaining("is above the maximum"),
    });
  },
);

it("prices bids by the fleet's own, and by how often they are lost", async () => {
  const h = await createHarness({
    settings: { rental_type: "bid", min_instances: 1, startup_minutes: 3 },
    world: { hosts: [{}], startupMinutes: 3 },
  });
  await h.run(8);
  h.world.addJobs(400);
  await h.tick();
  const { machine } = await whatIfBasis(h.ctx);
  expect(machine).toMatchObject({ dollarsPerHour: expect.closeTo(0.5), floorShare: expect.closeTo(0.54) });
  const [bids, onDemand] = await ask(h, { rental_type: "on_demand" });
  expect(bids.dollars).toBeLessThan(onDemand.dollars);
  const [, oftenLost] = await ask(h, { outbid_hours: 0.2 });
  expect(oftenLost.dollars).toBeGreaterThan(onDemand.dollars);
});
