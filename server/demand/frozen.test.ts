import { describe, expect, it } from "vitest";
import { inPool } from "@/server/db/core";
import { changeSettings } from "@/server/settings/update";
import { actionsOf, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";
import { readDemand } from "./status";
import { BARE_READING } from "./types";

const destroys = (h) => h.network.callsTo("destroy");
describe("a reply that does not change", () => {
  it("is suspected, and condemns no machine, when its oldest job grows no older", async () => {
    const h = await quickHarness({
      settings: { max_instances: 3, max_startup_minutes: 8 },
      world: { speaksWorkerProtocol: false },
    });
    h.world.addJobs(500);
    h.world.options.demandFault = "frozen";
    await h.run(40, 120);
    expect(await openAlert(h, "stale_demand")).toMatchObject({ detail: expect.stringMatching(/frozen/) });
    expect(destroys(h)).toEqual([]);
    expect(await openAlert(h, "brake")).toBeUndefined();

    h.world.options.demandFault = null;
    await h.run(2);
    expect(await openAlert(h, "stale_demand")).toBeUndefined();
    expect(await inState(h, "running")).toHaveLength(3);
  });

  it.each([
    ["in all", { oldestPendingSeconds: 40 }],
    [
      "by job type",
      {
        queue: [
          {
            type: "render",
            pending: 7,
            running: 0,
            oldestPendingSeconds: 40,
            followsCapacity: false,
            completedLast15m: null,
          },
        ],
      },
    ],
  ])("is recognised within a short start-up, by the age that it gives %s", async (_, age) => {
    const h = await quickHarness({
      settings: { paused: true, startup_minutes: 1, max_startup_minutes: 2 },
      demand: { cordonDelaySeconds: 0, read: async () => ({ ...BARE_READING, pending: 7, ...age }) },
    });
    await h.run(4);
    expect(await openAlert(h, "stale_demand")).toMatchObject({ detail: expect.stringMatching(/frozen/) });
  });

  it("gives the agent no finding against a worker that it leaves out", async () => {
    const { h } = await readyFleet(1, { settings: { max_instances: 1, silent_worker_minutes: 2 } });
    const cached = { pending: 50, running: 0, oldest_pending_seconds: 40, workers: [] };
    h.network.intercept("demand", scripts.reply(200, cached));
    await h.run(8, 120);
    const diagnoses = await h.db.diagnosis.findMany({ orderBy: { id: "asc" } });
    expect(diagnoses.at(-1)).toMatchObject({ finding: "unknown", cause: "source_frozen" });
  });

  it("does not make its waiting jobs a reason to release the workers that it shows idle", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    await h.set({ min_instances: 0 });
    const frozen = { pending: 50, running: 0, oldest_pending_seconds: 40, completed_last_15m: 9 };
    h.network.intercept(
      "demand",
      scripts.edit(({ workers }) => ({ ...frozen, workers })),
    );
    await h.run(18, 120);
    expect(await actionsOf(h, "drain")).toEqual([]);
  });

  it.each([
    ["is empty", () => ({ pending: 0, running: 0, oldestPendingSeconds: 0 })],
    ["gives no age", () => ({ pending: 7, running: 1 })],
    ["has only new jobs", () => ({ pending: 1, running: 1, oldestPendingSeconds: 0 })],
    ["has an ageing job", (reads) => ({ pending: 7, running: 1, oldestPendingSeconds: 300 * reads })],
    ["is refreshed seldom", (reads) => ({ pending: 7, oldestPendingSeconds: 1 + Math.floor(reads / 2) })],
  ])("is believed when the queue %s", async (_, reading) => {
    let reads = 0;
    const h = await quickHarness({
      settings: { paused: true },
      demand: { cordonDelaySeconds: 0, read: async () => ({ ...BARE_READING, ...reading(++reads) }) },
    });
    await h.run(35, 300);
    expect((await h.alerts()).map(({ kind }) => kind)).not.toContain("stale_demand");
  });
});

it("is not believed by an idle pool either, when another pool that shares it has seen it freeze", async () => {
  const h = await quickHarness({ settings: { paused: true } });
  await changeSettings(
    h.ctx,
    [{ pool: "batch", action: "put", set: { queue_names: ["batch"] } }],
    "operator",
  );
  h.world.addJobs(5, { type: "batch" });
  await h.tick();
  h.world.options.demandFault = "frozen";
  await h.run(15, 180);
  expect(await readDemand(inPool(h.ctx, "default"), { tick_seconds: 180 })).toMatchObject({
    stale: true,
    doubted: true,
  });
});
