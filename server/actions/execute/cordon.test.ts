import { expect, it } from "vitest";
import { BARE_READING, type DemandSource, type QueueWorker } from "@/server/demand/types";
import { ask, readyFleet } from "@/test/fleet";

/** One idle machine, whose worker is in a queue that can cordon it. */
async function cordonableFleet() {
  const worker: QueueWorker = {
    id: "1",
    name: null,
    alive: true,
    cordoned: false,
    jobTypes: null,
    jobsHeld: 0,
    completedLast15m: 0,
    failedLast15m: 0,
  };
  const demand: DemandSource = {
    troubleshooting: "",
    cordonDelaySeconds: 0,
    read: async () => ({ ...BARE_READING, pending: 0, workers: [{ ...worker }] }),
    cordon: async (_, cordoned) => void Object.assign(worker, { cordoned }),
    close: async () => {},
  };
  const { h, fleet } = await readyFleet(1, { demand, settings: { max_instances: 1 } });
  worker.name = fleet[0].label;
  await h.tick();
  const have = async (actor, kind) => {
    expect(await ask(h, actor, { kind, instanceId: fleet[0].id })).toMatchObject({ outcome: "admitted" });
    await h.tick();
  };
  return { h, worker, have };
}

it("lifts the cordon that a drain set, and leaves the operator's own until they undrain", async () => {
  const { h, worker, have } = await cordonableFleet();
  await have("planner", "drain");
  expect(worker.cordoned).toBe(true);
  await have("planner", "undrain");
  expect(worker.cordoned).toBe(false);

  worker.cordoned = true;
  await h.tick();
  await have("planner", "drain");
  await have("planner", "undrain");
  await h.tick();
  expect(worker.cordoned).toBe(true);

  await have("operator", "drain");
  await have("operator", "undrain");
  expect(worker.cordoned).toBe(false);
});
