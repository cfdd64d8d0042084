import { expect, it } from "vitest";
import { planner } from "./policies/planner";
import { run } from "./run";
import { standardScenario } from "./scenario";
import { wholeJobs } from "./trace/scale";
import { World } from "./world";

const day = standardScenario("bids", wholeJobs(new Array(1_440).fill(1), 200));

it("draws floors with the recorded quartiles", () => {
  const shares = new World(day, 1)
    .offers(300)
    .map((host) => (host.floorDollarsPerHour + host.diskDollarsPerHour) / host.dollarsPerHour)
    .sort((a, b) => a - b);
  for (const [index, recorded] of [0.54, 0.77, 0.88].entries())
    expect(Math.abs(shares[Math.floor((shares.length * (index + 1)) / 4)] - recorded)).toBeLessThan(0.06);
});

it("outbids at the rate that it is given, and never a rental on demand", () => {
  const world = new World({ ...day, outbidHours: 4, maxMachines: 300 }, 1);
  const [safe, ...hosts] = world.offers(300).filter(({ dud }) => !dud);
  world.rent(safe);
  for (const host of hosts) world.rent(host, 0.2);
  while (world.minute < 240) world.step();
  const lost = world.rentals.filter(({ ending }) => ending === "outbid");
  expect(Math.abs(lost.length / hosts.length - (1 - 1 / Math.E))).toBeLessThan(0.1);
  expect(lost).not.toContain(world.rentals[0]);
});

it("starts the job in hand again, and counts it once", () => {
  const world = new World(standardScenario("bids", [1_000]), 1);
  const host = world.offers(10).find(({ dud }) => !dud);
  host.jobsPerHour = 1;
  world.rent(host, 0.2);
  const [rental] = world.fleet;
  rental.outbidAt = rental.readyAt + 10;
  while (world.minute < rental.readyAt + 5) world.step();
  expect([world.queue.waiting, world.startedJobs]).toEqual([999, 1]);
  while (world.fleet.length > 0) world.step();
  expect([world.queue.waiting, world.startedJobs, world.runningJobs]).toEqual([1_000, 0, 0]);
});

it("is the market world to a planner that rents on demand, and cheaper to one that may bid", () => {
  const onDemand = run(day, planner({ rentalType: "on_demand" }), 1);
  expect(onDemand).toEqual(run({ ...day, world: "market" }, planner(), 1));
  expect(run(day, planner(), 1).dollars).toBeLessThan(0.9 * onDemand.dollars);
});
