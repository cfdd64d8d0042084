import { expect, it } from "vitest";
import { Random } from "@/sim/world/random";
import { divide } from "./divide";

let nextId = 1;
const has = (count, dollarsPerHour = 1, held = false) =>
  Array.from({ length: count }, () => ({ id: nextId++, dollarsPerHour, held }));
const wants = (count, dollarsPerHour = 1, leastDollarsPerHour = dollarsPerHour) =>
  Array(count).fill({ kind: "rent", dollarsPerHour, leastDollarsPerHour });
const claim = (pool, rest) => ({
  pool,
  priority: 0,
  urgency: 1,
  staying: [],
  leaving: [],
  wants: [],
  displaces: true,
  fixed: false,
  ...rest,
});
const caps = (instances, dollarsPerHour = 1_000) => ({
  instances,
  keepDollarsPerHour: dollarsPerHour,
  grow: { dollarsPerHour, setting: "max_dollars_per_hour" },
});
/** Each pool's machines gained now, less those that it gives up. */
const net = (claims, limits) =>
  Object.fromEntries(
    divide(claims, limits).map(({ pool, granted, releases }) => [pool, granted.length - releases.length]),
  );

it("serves the higher priority first, however urgent the lower is", () => {
  const claims = [
    claim("low", { urgency: 9, wants: wants(3) }),
    claim("high", { priority: 1, wants: wants(3) }),
  ];
  expect(net(claims, caps(4))).toEqual({ high: 3, low: 1 });
});

it("gives each machine among equals to the work that is then nearest to missing its target", () => {
  const claims = [claim("a", { urgency: 1, wants: wants(9) }), claim("b", { urgency: 2.1, wants: wants(9) })];
  expect(net(claims, caps(1))).toEqual({ a: 0, b: 1 });
  expect(net(claims, caps(6))).toEqual({ a: 2, b: 4 });
});

it("gives freed room to late work that has no machine, before an equal's endless backlog", () => {
  const backlog = claim("backlog", { urgency: 500, staying: has(2), wants: wants(9) });
  const small = claim("small", { urgency: 1.2, wants: wants(2) });
  const stopped = { ...small, staying: has(1, 0), wants: [{ ...wants(1)[0], kind: "start" }] };
  expect(net([backlog, small], caps(3))).toEqual({ backlog: 0, small: 1 });
  expect(net([backlog, small], caps(5))).toEqual({ backlog: 2, small: 1 });
  expect(net([backlog, stopped], caps(9, 3))).toEqual({ backlog: 0, small: 1 });
  expect(net([backlog, { ...small, urgency: 0.3 }], caps(3))).toEqual({ backlog: 1, small: 0 });
});

it("keeps the room that is being made from the pool that gives it up", () => {
  const [high, low] = divide(
    [claim("high", { priority: 1, wants: wants(1) }), claim("low", { leaving: [1], wants: wants(1) })],
    caps(1),
  );
  expect(high).toMatchObject({ granted: [], shortfall: { makingRoom: true, roomHeldBy: ["low"] } });
  expect(low).toMatchObject({ granted: [], releases: [], shortfall: { makingRoom: false } });
});

it("drains as many cheap machines as a dear one needs, and none if all would not do", () => {
  const high = claim("high", { priority: 1, wants: wants(1, 2) });
  expect(net([high, claim("low", { staying: has(6, 0.5) })], caps(99, 3)).low).toBe(-4);
  expect(
    net([high, claim("low", { staying: [...has(3, 0.5), ...has(3, 0.5, true)] })], caps(99, 3)).low,
  ).toBe(0);
});

it("takes a cheaper offer that fits before it drains anything", () => {
  const claims = [claim("high", { priority: 1, wants: wants(1, 2, 0.4) }), claim("low", { staying: has(1) })];
  const [high, low] = divide(claims, caps(9, 1.5));
  expect(high.granted[0].dollarsPerHour).toBeCloseTo(0.5);
  expect(low.releases).toEqual([]);
});

it("fits a lowered cap from the bottom, leaves waiting work a machine, and works around a pool that cannot shrink", () => {
  const [a, b] = [claim("a", { urgency: 50, staying: has(4) }), claim("b", { staying: has(4) })];
  expect(net([a, b], caps(3))).toEqual({ a: -2, b: -3 });
  expect(net([a, { ...b, priority: 1 }], caps(3))).toEqual({ a: -4, b: -1 });
  expect(net([a, { ...b, fixed: true }], caps(5))).toEqual({ a: -3, b: 0 });
});

it("shrinks no higher pool in place of one that cannot shrink, and lets none grow past the cap", () => {
  const blind = claim("blind", { fixed: true, staying: has(3) });
  const high = claim("high", { priority: 1, staying: has(3), wants: wants(1) });
  const low = claim("low", { priority: -1, staying: has(1) });
  expect(net([high, blind, low], caps(4))).toEqual({ high: 0, blind: 0, low: -1 });
  expect(net([high, blind], caps(2))).toEqual({ high: -1, blind: 0 });
});

it("never passes a cap, and takes a machine only for a higher pool, in any drawn fleet", () => {
  const total = (prices) => prices.reduce((sum, price) => sum + price, 0);
  for (let seed = 1; seed <= 500; seed++) {
    const random = new Random(seed);
    const count = () => random.pick([0, 0, 1, 2, 5]);
    const price = () => random.pick([0.2, 0.5, 1.3]);
    const claims = ["a", "b", "c", "d"].map((pool) =>
      claim(pool, {
        priority: random.pick([0, 0, 1, 2]),
        urgency: random.pick([0, 0.5, 3, Infinity]),
        staying: has(count(), price(), random.chance(0.2)),
        leaving: Array(count()).fill(price()),
        wants: wants(count(), price(), 0.2),
      }),
    );
    const limits = caps(random.pick([0, 3, 8, 30]), random.pick([0, 2, 6, 50]));
    const shares = divide(claims, limits);
    const gone = new Set(shares.flatMap(({ releases }) => releases.map(({ machineId }) => machineId)));
    const added = shares.flatMap(({ granted }) => granted.map(({ dollarsPerHour }) => dollarsPerHour));
    const billing = claims.flatMap(({ staying, leaving }) => [
      ...staying.map((each) => each.dollarsPerHour),
      ...leaving,
    ]);
    const staying = claims.flatMap((each) =>
      each.staying.filter(({ id }) => !gone.has(id)).map((machine) => machine.dollarsPerHour),
    );

    // What is being released still bills, so anything added must fit beside it.
    const counted = added.length > 0 ? [...billing, ...added] : staying;
    expect(counted.length).toBeLessThanOrEqual(limits.instances);
    expect(total(counted)).toBeLessThanOrEqual(limits.keepDollarsPerHour + 1e-4);
    const priorityOf = (name) => claims.find(({ pool }) => pool === name).priority;
    for (const { pool, releases } of shares)
      for (const { forPool } of releases)
        if (forPool) expect(priorityOf(forPool)).toBeGreaterThan(priorityOf(pool));
  }
});
