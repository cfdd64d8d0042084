import { simulateMonth } from "@/test/agent-month";

// The month of the tests at the default settings: a run every 5 minutes, in 30,000 tokens. An argument sets the days.
const CONTEXT_TOKENS = 30_000;
const days = Number(process.argv[2] ?? 30);
const { faults, ...month } = await simulateMonth(5, CONTEXT_TOKENS, days);

console.log(`${days} simulated days, with a talkative mock model and a summariser that mostly fails`);
console.table({
  ...month,
  malformedRequests: faults.length,
  cpuSeconds: Math.round(process.cpuUsage().user / 1e6),
});
process.exit(
  faults.length === 0 && month.largestTokens <= CONTEXT_TOKENS && month.withoutObjectives === 0 ? 0 : 1,
);
