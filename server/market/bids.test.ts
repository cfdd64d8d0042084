import { expect, it } from "vitest";
import { createInstances } from "@/server/instances/save";
import { SANDBOX_SETTINGS, SANDBOX_WORLD } from "@/sim/sandbox/settings";
import { createHarness } from "@/test/harness";

const cheapest = (settings = {}) =>
  createHarness({
    settings: { rental_type: "cheapest", ...settings },
    world: { hosts: [{}, {}, {}] },
  });

async function firstRental(h) {
  await h.runUntil(() => h.world.rentals.length > 0, 10);
  return h.world.rentals[0].bid === undefined ? "on demand" : "bid";
}

it.each([
  [0, "bid"],
  [20, "on demand"],
])("under cheapest, after %i bids that were lost within the hour, rents: %s", async (losses, expected) => {
  const h = await cheapest({ min_instances: 1 });
  const rentedAt = h.clock.now();
  await h.clock.sleep(30 * 60_000);
  const now = h.clock.now();
  const lost = { managed: true, state: "gone", dollarsPerHour: 0.3, bidDollarsPerHour: 0.25, hostId: 999 };
  await createInstances(
    h.ctx,
    Array.from({ length: losses }, () => ({ ...lost, rentedAt, listedAt: now, outbidAt: now, goneAt: now })),
  );
  expect(await firstRental(h)).toBe(expected);
});

it.each([
  [1, "bid"],
  [115, "on demand"],
])("under cheapest, for jobs that have waited %i minutes of 120, rents: %s", async (minutes, expected) => {
  const h = await cheapest();
  h.world.addJobs(100);
  await h.clock.sleep(minutes * 60_000);
  expect(await firstRental(h)).toBe(expected);
});

it.each([
  [3_000, "bid"],
  [150, "on demand"],
])("under cheapest, for new jobs with a deadline in %i minutes, rents: %s", async (minutes, expected) => {
  const h = await cheapest();
  const deadlines = [{ inSeconds: minutes * 60, jobs: 10 }];
  const read = h.ctx.demand.read.bind(h.ctx.demand);
  h.ctx.demand.read = async (...args) => ({ ...(await read(...args)), deadlines });
  h.world.addJobs(10);
  expect(await firstRental(h)).toBe(expected);
});

it("replaces what is outbid in the sandbox, and finishes its work", async () => {
  const h = await createHarness({
    settings: { ...SANDBOX_SETTINGS, rental_type: "bid", min_instances: 1, max_instances: 2 },
    world: { ...SANDBOX_WORLD, outbidHours: SANDBOX_WORLD.outbidHours / 4 },
  });
  h.world.addJobs(50);
  await h.runUntil(async () => (await h.actions()).some(({ args }) => args.cause === "outbid"), 15, 10);
  h.world.addJobs(10);
  await h.runUntil(() => h.world.jobsLeft === 0, 15, 10);
  expect(h.world.state.queue.completed).toBe(60);
});
