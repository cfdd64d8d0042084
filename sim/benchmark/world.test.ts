import { describe, expect, it } from "vitest";
import { plan } from "@/server/planner/plan";
import { POLICY } from "@/test/planner";
import { bestFor, compare } from "./compare";
import { fixed } from "./policies/fixed";
import { hpa } from "./policies/hpa";
import { planner } from "./policies/planner";
import { skypilot } from "./policies/skypilot";
import { JobQueue } from "./queue";
import { replay } from "./replay";
import { jsonReport, textReport } from "./report";
import { type Policy, run } from "./run";
import { noticeMinutes, type Scenario, STANDARD, WORLDS } from "./scenario";
import { EXAMPLE, generateTrace } from "./trace/generate";
import { wholeJobs } from "./trace/scale";
import { World } from "./world";

const steady = (jobsPerHour: number, hours: number) => wholeJobs(new Array(hours * 60).fill(1), jobsPerHour);
const scenario = (arrivals: number[], changes: Partial<Scenario> = {}) => ({
  ...STANDARD,
  arrivals,
  ...changes,
});

/** The fleet's size after each minute. */
function sizes(arrivals: number[], policy: Policy, changes = {}) {
  const seen: number[] = [];
  run(scenario(arrivals, changes), policy, 1, ({ fleet }) => seen.push(fleet.length));
  return seen;
}

describe("the worlds", () => {
  it("measure waits first in, first out", () => {
    const queue = new JobQueue([95, 5]);
    queue.admit(0);
    queue.admit(1);
    queue.start(95, 10);
    queue.start(5, 201);
    expect([queue.waitPercentile(0.95), queue.waitPercentile(0.96)]).toEqual([10, 200]);
  });

  it("bill every minute and every download, and a cent for each job's work", () => {
    let machineMinutes = 0;
    const { dollars, bill, rentals, jobs } = run(scenario(steady(100, 24)), fixed(3), 1, ({ fleet }) => {
      machineMinutes += fleet.length;
    });
    expect(jobs).toBe(2_400);
    expect(bill.working).toBeCloseTo(24, 1);
    expect(dollars).toBeCloseTo(machineMinutes / 120 + rentals * 0.5, 1);
  });

  it("start a machine in about 50 minutes, and drop one in ten after 90", () => {
    const world = new World(scenario([], { maxMachines: 1_000 }), 1);
    for (const host of world.offers(1_000)) world.rent(host);
    while (world.minute < 150) world.step();
    const startups = world.rentals
      .flatMap(({ startupMinutes }) => startupMinutes ?? [])
      .sort((a, b) => a - b);
    const duds = world.rentals.filter(({ ending }) => ending === "dud").length;
    expect(Math.abs(startups[startups.length >> 1] - 50)).toBeLessThanOrEqual(2);
    expect(Math.abs(duds - 100)).toBeLessThan(30);
    expect(world.bill.duds).toBeCloseTo(duds * (0.5 + 0.75));
  });

  it("offer 60% of the market's hosts, and charge a stopped one for its disk alone", () => {
    const world = new World(scenario([], { world: "market" }), 1);
    const hosts = world.offers(300);
    expect(Math.abs(hosts.length - 180)).toBeLessThan(25);
    world.rent(hosts[0]);
    world.stop(world.fleet[0]);
    while (world.minute < 60) world.step();
    expect(world.bill).toMatchObject({ stopped: expect.closeTo(0.07), starting: 0, idle: 0 });
  });
});

describe("the baselines", () => {
  const burst = [100, ...new Array(600).fill(0)];

  it("hpa grows at once, and shrinks only after its window", () => {
    const held = (windowMinutes: number) =>
      sizes(burst, hpa({ jobsPerMachine: 10, windowMinutes, minimum: 1, countsNotice: false }));
    expect([held(5)[0], held(5).at(-1)]).toEqual([10, 1]);
    expect(held(60).indexOf(1) - held(5).indexOf(1)).toBeGreaterThan(30);
  });

  it("hpa may count announced jobs", () => {
    const first = (countsNotice: boolean) =>
      sizes(
        [...new Array(100).fill(0), 100],
        hpa({ jobsPerMachine: 10, windowMinutes: 5, minimum: 0, countsNotice }),
        { world: "notice" },
      ).indexOf(10);
    expect(first(false) - first(true)).toBeOneOf([76, 77]);
  });

  it("skypilot adds one machine every five minutes, and ends with none", () => {
    const seen = sizes(
      burst,
      skypilot({ queueThreshold: 1, downDelayMinutes: 20, minimum: 0, countsNotice: false }),
    );
    expect([seen[0], seen[4], seen[9], seen.at(-1)]).toEqual([1, 2, 3, 0]);
  });

  it("get their cheapest setting that meets the target, or the nearest miss", () => {
    const trials = [
      { dollars: 1, p95WaitMinutes: 121 },
      { dollars: 2, p95WaitMinutes: 120 },
      { dollars: 3, p95WaitMinutes: 60 },
    ];
    expect(bestFor(120, trials)).toMatchObject({ dollars: 2, meetsTarget: true });
    expect(bestFor(30, trials)).toMatchObject({ dollars: 3, meetsTarget: false });
  });

  it("are reported beside the planner, as simulated", () => {
    const short = scenario(steady(100, 6));
    const results = compare(short, { policies: ["planner", "hpa-stock"], seeds: 1 });
    expect(jsonReport(short, 1, results)).toMatchObject({
      simulated: true,
      results: [
        { policy: "planner", jobs: 600 },
        { policy: "hpa-stock", jobs: 600 },
      ],
    });
    expect(textReport(short, 1, results)).toMatch(/^Simulated: 600 jobs.*hpa-stock.*Cost against p95 wait/s);
  });
});

describe("the planner", () => {
  /** What it is shown after each of the first minutes, once `alter` has had its way with the world. */
  function shown(played: Scenario, minutes: number, alter = (_: World) => {}) {
    const snapshots: string[] = [];
    const world = new World(played, 1);
    alter(world);
    const act = planner({
      plan(snapshot) {
        snapshots.push(JSON.stringify(snapshot));
        return plan(snapshot);
      },
    })(world);
    while (world.minute < minutes) {
      world.step();
      act();
    }
    return snapshots;
  }
  const firstDifference = (a: string[], b: string[]) => a.findIndex((each, minute) => each !== b[minute]);

  it.each(WORLDS)("sees a burst no sooner than the %s world announces it", (world) => {
    const calm = scenario(steady(200, 4), { world });
    const burst = { ...calm, arrivals: calm.arrivals.with(100, 500) };
    expect(firstDifference(shown(calm, 110), shown(burst, 110))).toBe(100 - noticeMinutes(calm));
  });

  it.each([{ dud: true }, { jobsPerHour: 5 }])("cannot tell that a host has %o before it starts", (trait) => {
    const market = scenario(steady(200, 2), { world: "market" });
    let firstStart = Number.POSITIVE_INFINITY;
    run(market, planner(), 1, ({ minute, fleet }) => {
      if (fleet.some(({ state }) => state === "running")) firstStart = Math.min(firstStart, minute - 1);
    });
    const altered = shown(market, 90, (world) => {
      for (const host of world.offers(300)) Object.assign(host, trait);
    });
    expect(firstDifference(shown(market, 90), altered)).toBe(firstStart);
  });

  it.each(WORLDS)("meets the target on generated demand in the %s world", (world) => {
    const arrivals = generateTrace({ ...EXAMPLE, days: 2 }, 7);
    const { p95WaitMinutes, bill, dollars } = run(scenario(arrivals, { world }), planner(), 7);
    expect(p95WaitMinutes).toBeLessThanOrEqual(120);
    expect(bill.working / dollars).toBeGreaterThan(0.55);
  });

  it.each([
    [40, 1],
    [190, 2],
    [480, 3],
  ])("does not churn under a steady %i jobs an hour", (jobsPerHour, seed) => {
    let endings = [];
    run(scenario(steady(jobsPerHour, 72)), planner(), seed, ({ rentals }) => {
      endings = rentals.filter(({ stateSince }) => stateSince > 1_440).map(({ ending }) => ending);
    });
    const count = (ending: string) => endings.filter((each) => each === ending).length;
    // Making up for a lost machine may leave a spare, and a load between two fleet sizes swaps about once a day.
    expect(count("released")).toBeLessThanOrEqual(count("failed") + count("dud") + 2);
  });

  it("keeps within the operator's caps in a replay, and misses the target for it", () => {
    const question = { arrivals: steady(200, 5), notice: false, machine: STANDARD, rentalType: "on_demand" };
    const capped = replay({ ...question, policy: { ...POLICY, maxDollarsPerHour: 1 } });
    expect(Math.max(...capped.timeline.map(({ machines }) => machines))).toBe(2);
    expect(capped.p95WaitMinutes).toBeGreaterThan(120);
    expect(replay({ ...question, policy: POLICY }).p95WaitMinutes).toBeLessThanOrEqual(120);
  });
});
