import { plan } from "@/server/planner/plan";
import type { Machine } from "@/server/planner/types";
import { generateTrace } from "@/sim/benchmark/trace/generate";
import { afterArrivals, type Changes, demand, machine, offer, rental, snapshot } from "@/test/planner";

// One plan for 1,000 machines, with two weeks of demand remembered. Each gets a fresh copy, as from the database.
const LIMIT_MS = 50;
const RUNS = 41;

const times = <T>(count: number, make: (id: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index + 1));
const fleet = (changes: (id: number) => Partial<Machine>): Machine[] =>
  times(1_000, (id) => machine(id, { dollarsPerHour: 0.35 + (id % 50) / 100, ...changes(id) }));

const shape = { days: 14, steadyJobsPerHour: 30_000, dailySwing: 0.7, batchesPerDay: 5, batchJobs: 20_000 };
const minutes = generateTrace(shape, 1);
const common: Changes = {
  ...afterArrivals(
    times(14 * 96, (step) => minutes.slice(step * 15 - 15, step * 15).reduce((a, b) => a + b)),
  ),
  policy: { maxInstances: 2_000, maxDollarsPerHour: 2_000, maxStoppedHours: 24 },
  offers: times(32, (id) => offer(5_000 + id)),
  history: times(300, (id) => rental(id)),
};
const ahead = times(1_000, (id) => ({ inMinutes: id / 10, jobs: 10 }));
const cases: Record<string, Changes> = {
  "100,000 jobs waiting": {
    machines: fleet((id) => ({
      phase: id % 5 === 0 ? "starting" : "ready",
      minutesInPhase: id % 50,
      jobsHeld: 1,
    })),
    demand: demand(100_000, { running: 800, upcoming: ahead, deadlines: ahead }),
  },
  "all idle or stopped": { machines: fleet((id) => ({ phase: id % 5 === 0 ? "stopped" : "ready" })) },
};

for (const [name, changes] of Object.entries(cases)) {
  const milliseconds = times(RUNS, () => {
    const input = structuredClone(snapshot({ ...common, ...changes }));
    const before = process.cpuUsage();
    plan(input);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1_000;
  }).sort((a, b) => a - b);
  const median = milliseconds[(RUNS - 1) / 2] ?? Number.NaN;
  console.log(
    `${name}: median ${median.toFixed(1)} ms of CPU, slowest ${milliseconds.at(-1)?.toFixed(1)} ms`,
  );
  if (!(median < LIMIT_MS)) process.exitCode = 1;
}
