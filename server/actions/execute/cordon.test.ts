import { expect, it } from "vitest";
import { BARE_READING, type DemandSource, type QueueWorker } from "@/server/demand/types";
import { actionsOf, ask, readyFleet } from "@/test/fleet";
import { createHarness } from "@/test/harness";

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

it("leaves the drain to the supervisor, when a starting worker has not joined the queue", async () => {
  const demand = {
    troubleshooting: "",
    cordon: async () => {},
    close: async () => {},
    read: async () => ({ ...BARE_READING, pending: 0, workers: [] }),
  };
  const h = await createHarness({ demand, settings: { min_instances: 1, worker_command: "curio run" } });
  await h.run(20);
  await h.set({ min_instances: 0, max_instances: 0 });
  await h.run(4);
  expect(await actionsOf(h, "drain")).toMatchObject([{ status: "done" }]);
  expect(h.world.rentals).toEqual([]);
});
