import fc from "fast-check";
import { expect, it } from "vitest";
import { afterArrivals, demand, machine, offer, rented, snapshot } from "@/test/planner";
import { billedDollarsPerHour } from "./caps";
import { plan } from "./plan";

const SEEDED = { seed: 6, numRuns: 400 };
const between = (min: number, max: number) => fc.integer({ min, max });
const orNull = <T>(value: fc.Arbitrary<T>) => fc.option(value, { freq: 2 });
const PASTS = [{}, afterArrivals(Array.from({ length: 200 }, (_, step) => (step % 9 === 0 ? 300 : 5)))];

const machines = fc.record({
  phase: fc.constantFrom("starting", "ready", "draining", "stopped", "unfit", "leaving"),
  minutesInPhase: between(0, 2_000),
  dollarsPerHour: between(10, 90).map((cents) => cents / 100),
  jobsPerHour: orNull(between(10, 100)),
  jobsHeld: orNull(between(0, 1)),
  contractMinutesLeft: orNull(between(0, 600)),
  held: fc.boolean(),
  startRefused: fc.boolean(),
});

const snapshots = fc
  .record({
    fleet: fc.array(machines, { maxLength: 8 }),
    waiting: fc.oneof(fc.constant(0), between(1, 3), between(1, 5_000)),
    ahead: fc.array(fc.record({ inMinutes: between(0, 300), jobs: between(1, 200) }), { maxLength: 2 }),
    past: fc.constantFrom(...PASTS),
    followsCapacity: orNull(fc.constant({ name: "The exchange", verb: "render", waiting: 8 })),
    policy: fc.record({
      waitTargetMinutes: between(1, 600),
      maxInstances: between(0, 12),
      maxDollarsPerHour: between(0, 8),
      maxStoppedHours: fc.constantFrom(0, 24),
      maxDollarsPerJob: orNull(fc.constant(0.05)),
      maxStarting: orNull(fc.constant(1)),
    }),
  })
  .map(({ fleet, waiting, ahead, past, followsCapacity, policy }) =>
    snapshot({
      ...past,
      policy,
      machines: fleet.map((changes, id) => machine(id, changes)),
      demand: demand(waiting, { upcoming: ahead, deadlines: ahead, followsCapacity }),
      offers: [offer(100), offer(101)],
    }),
  );

it("never leaves the fleet over a cap", () => {
  fc.assert(
    fc.property(snapshots, (input) => {
      const result = plan(input);
      const fate = new Map(
        result.decisions.flatMap((each) => (each.kind === "rent" ? [] : [[each.machineId, each.kind]])),
      );
      const grows = result.decisions.some(({ kind }) => kind === "rent" || kind === "start");
      // What is on its way out still bills, so it counts against growth, but nothing else is destroyed for it.
      const counted = input.machines.filter(
        ({ id, phase }) =>
          fate.get(id) !== "destroy" &&
          (grows || fate.get(id) === "undrain" || !["draining", "leaving"].includes(phase)),
      );
      const prices = counted.map((each) =>
        fate.get(each.id) === "start" ? each.dollarsPerHour : billedDollarsPerHour(each),
      );
      expect(counted.length + rented(result)).toBeLessThanOrEqual(input.policy.maxInstances);
      expect(prices.reduce((a, b) => a + b, 0.5 * rented(result))).toBeLessThanOrEqual(
        input.policy.maxDollarsPerHour + 1e-6,
      );
    }),
    SEEDED,
  );
});

it("answers a waiting job with capacity, or says what prevents it, and never by shrinking", () => {
  fc.assert(
    fc.property(snapshots, (input) => {
      fc.pre(input.demand.backlog[0].waiting > 0);
      const { decisions, warnings } = plan(input);
      expect(decisions.filter(({ cause }) => cause === "surplus")).toEqual([]);
      expect(
        input.machines.some(({ phase }) => phase === "ready" || phase === "starting") ||
          decisions.some(
            ({ kind, cause }) => ["rent", "start", "undrain"].includes(kind) || cause === "cap",
          ) ||
          warnings.some(({ code }) => code === "target_unreachable"),
      ).toBe(true);
    }),
    SEEDED,
  );
});

it("explains itself in numbers, names a machine once, and remembers plain JSON", () => {
  fc.assert(
    fc.property(snapshots, (input) => {
      const { decisions, summary, memory } = plan(input);
      for (const sentence of [summary, ...decisions.map(({ reason }) => reason)]) {
        expect(sentence).toMatch(/\d.*\.$/);
        expect(sentence).not.toMatch(/NaN|Infinity|undefined|null/);
      }
      const named = decisions.flatMap(({ machineId }) => machineId ?? []);
      expect(new Set(named).size).toBe(named.length);
      expect(JSON.parse(JSON.stringify(memory))).toEqual(memory);
    }),
    SEEDED,
  );
});
