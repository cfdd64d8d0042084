import { expect, it } from "vitest";
import { testCore } from "@/test/database";
import { queueWatchFact } from "./queue-watch";

it("reads the operator's own workers under the name that the first release stored", async () => {
  const core = await testCore();
  const rest = { leftWaitingSeconds: 40, fewestWaiting: 3, busySeconds: 0, readAtMs: 1 };
  const workers = [["7@10.0.0.2:12300", { jobsPerHour: 48, leftWaitingSeconds: 20 }]];
  await core.db.fact.create({ data: { key: "workload", value: { ...rest, ownProvers: workers } } });
  expect(await queueWatchFact.read(core)).toEqual({ ...rest, ownWorkers: workers });
});
