import fc from "fast-check";
import { expect, it } from "vitest";
import { timeTicks } from "./time-ticks";
import { valueAxis } from "./value-axis";

const labels = (unit, most) => {
  const { ticks, tickFormatter } = valueAxis(unit, [null, most]);
  return ticks.map(tickFormatter);
};

it("gives an axis one precision", () => {
  expect(labels("dollars", 0.14)).toEqual(["$0.00", "$0.05", "$0.10", "$0.15"]);
  expect(labels("dollars", 2_400)).toEqual(["$0", "$500", "$1,000", "$1,500", "$2,000", "$2,500"]);
  expect(labels("count", 0.3)).toEqual(["0", "1"]);
});

it("repeats no label, and reaches the largest value", () => {
  const sizes = fc.double({ min: -5, max: 6, noNaN: true }).map((power) => 10 ** power);
  const check = fc.property(fc.constantFrom("count", "dollars", "minutes"), sizes, (unit, most) => {
    const { ticks, name } = timeTicks(1.8e12, 1.8e12 + Math.min(most, 400_000) * 60_000);
    for (const names of [labels(unit, most), ticks.map(name)]) expect(names).toEqual([...new Set(names)]);
    expect(valueAxis(unit, [most]).domain[1] * (1 + 1e-9)).toBeGreaterThanOrEqual(most);
  });
  fc.assert(check, { seed: 1, numRuns: 300 });
});
