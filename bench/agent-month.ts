import { simulateMonth } from "@/test/agent-month";

// Simulates a month of agent runs. The optional argument is the minutes between runs; 5 takes 12 times as long.
const CONTEXT_TOKENS = 30_000;
const intervalMinutes = Number(process.argv[2] ?? 60);
const { faults, ...month } = await simulateMonth(intervalMinutes, CONTEXT_TOKENS);

console.log("30 simulated days, with a talkative mock model and a summariser that mostly fails");
console.table({
  ...month,
  malformedRequests: faults.length,
  cpuSeconds: Math.round(process.cpuUsage().user / 1e6),
});
process.exit(
  faults.length === 0 && month.largestTokens <= CONTEXT_TOKENS && month.withoutObjectives === 0 ? 0 : 1,
);
