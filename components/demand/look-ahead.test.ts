import { expect, it } from "vitest";
import { lookAhead } from "./look-ahead";

it("counts every upcoming job once, in spans of a round length", () => {
  const upcoming = [0, 600, 601, 4_500].map((seconds, index) => ({ in_seconds: seconds, jobs: 10 ** index }));
  expect(lookAhead(upcoming).filter((bar) => bar.jobs > 0)).toEqual([
    { withinMinutes: 10, jobs: 11 },
    { withinMinutes: 20, jobs: 100 },
    { withinMinutes: 80, jobs: 1_000 },
  ]);
});
