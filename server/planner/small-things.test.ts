import { describe, expect, it } from "vitest";
import { MINUTE_MS } from "@/server/core/clock";
import { afterArrivals, type Changes, demand, machine, offer, rented, snapshot } from "@/test/planner";
import { plan } from "./plan";

const TICK_SECONDS = 10;
const OFFERS = Array.from({ length: 30 }, (_, index) => offer(100 + index));

interface Story {
  jobs: number;
  overSeconds: number;
  /** How long to go on planning. No machine becomes ready meanwhile. */
  seconds: number;
  approved?: boolean;
}

/** Plans every few seconds while the jobs arrive evenly. Returns the plans and the number of machines rented. */
function watch({ jobs, overSeconds, seconds, approved = true }: Story, changes: Changes = {}) {
  const policy = { maxInstances: 20, ...changes.policy };
  const startMs = changes.nowMs ?? 0;
  let { memory } = plan(snapshot({ ...changes, policy }));
  const rentedAt: number[] = [];
  const plans = [];
  for (let second = TICK_SECONDS; second <= seconds; second += TICK_SECONDS) {
    const waiting = Math.ceil(jobs * Math.min(1, second / overSeconds));
    const result = plan(
      snapshot({
        offers: OFFERS,
        ...changes,
        policy,
        memory,
        nowMs: startMs + second * 1_000,
        demand: demand(0, { backlog: [{ type: null, waiting, oldestWaitMinutes: second / 60 }] }),
        machines: rentedAt.map((at, id) =>
          machine(id, { phase: "starting", jobsPerHour: null, minutesInPhase: (second - at) / 60 }),
        ),
      }),
    );
    if (approved) rentedAt.push(...new Array(rented(result)).fill(second));
    memory = result.memory;
    plans.push(result);
  }
  return { plans, machines: rentedAt.length };
}

describe.each([
  ["a new queue", {}],
  ["a new queue before the first search", { offers: [] }],
  ["a queue that has been empty for a day", afterArrivals(new Array(96).fill(0))],
  [
    "a queue with a few such batches a day",
    afterArrivals(Array.from({ length: 300 }, (_, step) => (step % 31 === 0 ? 60 : 0))),
  ],
])("on %s", (_, past) => {
  it.each([1, 60, 220, 600])("66 jobs that arrive over %i s get about two machines", (overSeconds) => {
    expect(watch({ jobs: 66, overSeconds, seconds: 1_800 }, past).machines).toBeOneOf([1, 2]);
  });

  it.each([1, 4, 11])("%i long jobs get no more machines than there are jobs", (jobs) => {
    const policy = { jobsPerHour: 2 };
    const { machines } = watch({ jobs, overSeconds: 240, seconds: 2_400 }, { ...past, policy });
    expect(machines).toBeLessThanOrEqual(jobs);
    // A machine starts three such jobs within the target.
    expect(machines).toBeGreaterThanOrEqual(jobs / 3);
  });

  it("a request for 10 waiting jobs stands still until something changes", () => {
    const policy = { waitTargetMinutes: 2, startupMinutes: 1, jobsPerHour: 180 };
    for (const changes of [past, { ...past, policy }]) {
      const { plans } = watch({ jobs: 10, overSeconds: 1, seconds: 4_500, approved: false }, changes);
      const requests = plans.map(({ decisions: [{ count, reason }] }) => `${count} ${reason}`);
      expect(new Set(requests).size).toBe(1);
      const { memory } = plans.at(-1);
      const more = plan(snapshot({ ...changes, memory, nowMs: memory.reading.atMs, demand: demand(400) }));
      expect(rented(more)).toBeGreaterThan(rented(plans[0]));
    }
  });
});

it.each([1, 15, 30])(
  "twelve 20-second jobs that arrive over %i s get what twelve jobs need",
  (overSeconds) => {
    const policy = { waitTargetMinutes: 2, startupMinutes: 1, jobsPerHour: 180 };
    const { plans, machines } = watch({ jobs: 12, overSeconds, seconds: 50 }, { policy });
    // A machine starts three or four of them within the target, and one rental in seven is expected to fail.
    expect(machines).toBeOneOf([3, 4, 5]);
    expect(plans.flatMap(({ warnings }) => warnings)).toEqual([]);
  },
);

describe("gather_work", () => {
  const policy = { waitTargetMinutes: 480, startupMinutes: 10, jobsPerHour: 180, gatherWork: true };
  const after = (oldestWaitMinutes: number, waiting = 1, changes = {}, more = {}) =>
    plan(
      snapshot({
        nowMs: oldestWaitMinutes * MINUTE_MS,
        demand: demand(0, { backlog: [{ type: "clip", waiting, oldestWaitMinutes }], ...changes }),
        policy: { ...policy, ...more },
      }),
    );

  it("waits with one short job and a long target, and says until when", () => {
    const { decisions, warnings, limit } = after(0);
    expect({ decisions, warnings }).toEqual({ decisions: [], warnings: [] });
    expect(limit).toEqual({ setting: "gather_work", value: true, untilMs: expect.any(Number) });
    // It leaves 5% of the target, two start-ups and the job itself.
    expect(limit.untilMs / MINUTE_MS).toBeCloseTo(480 - 24 - 20 - 1 / 3);
    expect(after(300).limit).toEqual(limit);
  });

  it("rents at the time that it named, and sooner for more work", () => {
    expect(rented(after(435))).toBe(0);
    expect(rented(after(436))).toBe(1);
    expect(rented(after(300, 500))).toBeGreaterThan(0);
  });

  it("yields to a deadline, a minimum and a job type's own target, and is off by default", () => {
    expect(rented(after(0, 1, { deadlines: [{ inMinutes: 60, jobs: 1 }] }))).toBe(1);
    expect(rented(after(0, 1, {}, { minInstances: 1 }))).toBe(1);
    expect(rented(after(0, 1, {}, { waitTargetMinutesByType: { clip: 15 } }))).toBe(1);
    expect(rented(after(0, 1, {}, { gatherWork: undefined }))).toBe(1);
  });
});

describe("a stream that outruns the cap for minutes", () => {
  const quiet = new Array(40).fill(0);
  const after = (past: number[], overSeconds = 220) =>
    watch({ jobs: 66, overSeconds, seconds: 240 }, afterArrivals([...past, ...quiet])).machines;

  it("takes the whole cap only on a queue whose heavy streams have lasted, and whose target it could break", () => {
    const heavy = new Array(10).fill(100);
    expect(after(heavy)).toBe(20);
    expect(after(heavy, 1)).toBeLessThan(8);
    expect(after([500, 500])).toBeLessThan(8);
    expect(after(new Array(400).fill(100))).toBeLessThan(8);
  });
});

it.each([3, 4, 5, 20])(
  "rents at once for four hours of work under a two-hour target and a cap of %i",
  (maxInstances) => {
    const fleet = [1, 2].map((id) => machine(id, { jobsPerHour: 60, jobsHeld: 1 }));
    const policy = { maxInstances, startupMinutes: 6, jobsPerHour: 60 };
    const result = plan(snapshot({ policy, offers: OFFERS, machines: fleet, demand: demand(494) }));
    expect(rented(result)).toBeGreaterThanOrEqual(Math.min(2, maxInstances - 2));
  },
);
