import { expect, it } from "vitest";
import { demandFlags } from "./flags";
import { BARE_READING } from "./types";

const worker = (fields = {}) => ({ alive: true, cordoned: false, jobTypes: null, ...fields });
const waiting = (type, followsCapacity = false) => ({ type, pending: 1, followsCapacity });
const flags = (fields, runningInstances = 0) =>
  demandFlags({ reading: { ...BARE_READING, pending: 59, ...fields }, stale: false }, runningInstances);

it("knows nothing before the first reading", () => {
  expect(demandFlags({ reading: null, stale: true }, 3)).toEqual({
    demandQueued: null,
    workersDead: null,
    active: null,
    aliveWorkers: null,
    stale: true,
  });
});

it("reports waiting work and dead workers when nothing has finished for 15 minutes", () => {
  expect(flags({ completedLast15m: 0, workers: [worker({ alive: false })] }, 5)).toMatchObject({
    demandQueued: true,
    workersDead: true,
    active: false,
    aliveWorkers: 0,
  });
});

it.each([
  ["nothing waits", { pending: 0, workers: [] }, 0, false],
  ["workers are not listed and an instance runs", {}, 1, false],
  ["workers are not listed and no instance runs", {}, 0, true],
  ["the only worker is cordoned", { workers: [worker({ cordoned: true })] }, 1, true],
  [
    "one waiting type has no taker",
    { queue: [waiting("PoRep"), waiting("UpdateProve")], workers: [worker({ jobTypes: ["PoRep"] })] },
    1,
    true,
  ],
  [
    "left-over proofshare waits beside work that is served",
    { queue: [waiting("PoRep"), waiting("PSProve", true)], workers: [worker({ jobTypes: ["PoRep"] })] },
    1,
    false,
  ],
  [
    "proofshare alone waits, with no taker",
    { queue: [waiting("PSProve", true)], workers: [worker({ jobTypes: ["PoRep"] })] },
    1,
    true,
  ],
])("decides workers_dead when %s", (_name, fields, runningInstances, dead) => {
  expect(flags(fields, runningInstances).workersDead).toBe(dead);
});
