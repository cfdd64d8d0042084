import { scriptedModel } from "@/sim/sandbox/model/scripted-model";
import { createHarness } from "@/test/harness";

// Model calls over a simulated day of steady, healthy work, against an agent that makes one every 5 minutes.
const DAY_MINUTES = 24 * 60;
const BASELINE_CALLS = DAY_MINUTES / 5;
const TARGET_SHARE = 0.05;
const JOBS_PER_MINUTE = 4;
const TICK_MINUTES = 2.5;

const h = await createHarness({ model: scriptedModel, settings: { tick_seconds: TICK_MINUTES * 60 } });
const calls = (): number => h.network.callsTo("model").length;

async function serve(minutes: number): Promise<void> {
  for (let minute = 0; minute < minutes; minute += TICK_MINUTES) {
    h.world.addJobs(JOBS_PER_MINUTE * TICK_MINUTES);
    await h.tick(TICK_MINUTES * 60);
  }
}

// The cold start is not steady work: its workers are dead, so every run of it reaches the model.
await serve(3 * 60);
const coldStartCalls = calls();
const since = { startedAt: { gte: h.clock.now() } };
await serve(DAY_MINUTES);

const dayCalls = calls() - coldStartCalls;
const share = dayCalls / BASELINE_CALLS;
console.log(`A simulated day at ${JOBS_PER_MINUTE * 60} jobs an hour, with the sandbox's scripted model`);
console.table({
  "machines at the end": h.world.rentals.length,
  "jobs left at the end": h.world.jobsLeft,
  runs: await h.db.agentRun.count({ where: since }),
  "runs skipped": await h.db.agentRun.count({ where: { ...since, status: "skipped" } }),
  "model calls": dayCalls,
  "share of the baseline": `${(share * 100).toFixed(1)}% of ${BASELINE_CALLS} (target: ${TARGET_SHARE * 100}%)`,
  "model calls in the 3 h before, from cold": coldStartCalls,
  "CPU seconds": Math.round(process.cpuUsage().user / 1e6),
});
process.exit(share <= TARGET_SHARE ? 0 : 1);
