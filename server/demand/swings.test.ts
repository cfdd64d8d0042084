import { expect, it } from "vitest";
import { isUnsettled } from "./swings";

it("takes a collapse for unsettled at the next reading, however long the tick", () => {
  const swings = { jobsInSight: 0, fellAtMs: 0, collapsesAtMs: [0] };
  expect(isUnsettled(swings, 300, new Date(300_000))).toBe(true);
  expect(isUnsettled(swings, 300, new Date(600_000))).toBe(false);
});
