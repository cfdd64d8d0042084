import { expect, it } from "vitest";
import { simulateMonth } from "@/test/agent-month";

it("sends no request over the limit and parts no call from its result, in a month of talk and failing summaries", async () => {
  const month = await simulateMonth(6 * 60, 16_000);

  expect(month).toMatchObject({ faults: [], withoutObjectives: 0, failedRuns: 0 });
  expect(month.largestTokens).toBeLessThanOrEqual(16_000);
  // The requests came near the limit, and summarising both failed and succeeded.
  expect(month.largestTokens).toBeGreaterThan(10_000);
  expect(month.runs).toBeGreaterThan(120);
  expect(month.failedSummaries).toBeGreaterThan(50);
  expect(month.summaries).toBeGreaterThan(3);
  expect(month.runsInContext).toBeLessThan(15);
}, 400_000);
