import { expect, it } from "vitest";
import { testCore } from "@/test/database";
import { plannerMemoryFact } from "./planner-memory";

const STORED = {
  reading: { atMs: 1, waiting: 2, running: 0, upcoming: 0, busyJobsPerHour: 3 },
  queue: [{ ageMinutes: 4, jobs: 2 }],
  arrivals: { stepMinutes: 15, counts: [1, 2], openMinutes: 0, openJobs: 0 },
  tally: { jobs: 5, lateJobs: 0, noticeJobMinutes: 0 },
  surgeMinutes: 2,
  replacement: null,
  lastOffer: null,
  proofsharePauseMinutes: 90,
};

async function coreWith(value) {
  const core = await testCore();
  await core.db.fact.create({ data: { key: "planner_memory", value } });
  return core;
}

it("reads the pause under the name that the first release stored", async () => {
  const core = await coreWith(STORED);
  const memory = await plannerMemoryFact.read(core);
  expect(memory.unprofitablePauseMinutes).toBe(90);
  await plannerMemoryFact.write(core, { ...memory, unprofitablePauseMinutes: 30 });
  expect(await plannerMemoryFact.read(core)).toEqual({ ...memory, unprofitablePauseMinutes: 30 });
});

it("keeps its history when a figure was not a number, and so was stored as null", async () => {
  const arrivals = { ...STORED.arrivals, counts: [1, null, 2], openJobs: null };
  const memory = await plannerMemoryFact.read(await coreWith({ ...STORED, arrivals }));
  expect(memory).toMatchObject({ arrivals: { counts: [1, 0, 2], openJobs: 0 }, tally: { jobs: 5 } });
});
