import { describe, expect, it } from "vitest";
import { actionsOf, openAlert, quickHarness } from "@/test/fleet";

const destroys = (h) => h.network.callsTo("destroy");
const creates = (h) => h.network.callsTo("create");

describe("demand that comes and goes", () => {
  it("throws no start-up away, and raises an alert, when it alternates", async () => {
    const h = await quickHarness({
      settings: { max_instances: 5, tick_seconds: 20 },
      world: { demandFault: "alternates", startupMinutes: 4 },
    });
    h.world.addJobs(500);
    await h.run(8);
    expect(creates(h)).toHaveLength(5);
    expect(destroys(h)).toEqual([]);
    expect(await actionsOf(h, "drain")).toEqual([]);
    expect(await openAlert(h, "demand_alternates")).toBeDefined();
  });

  it("holds one machine, not the fleet, when the work that alternates is never taken", async () => {
    const h = await quickHarness({ settings: { max_instances: 3 }, world: { demandFault: "alternates" } });
    h.world.state.queue.blocked = true;
    h.world.addJobs(500);
    await h.run(44, 120);
    expect(h.world.rentals).toHaveLength(1);
    expect(creates(h)).toHaveLength(3);
  });

  it("gives start-ups up, with no alert, once it has stayed away", async () => {
    const h = await quickHarness({
      settings: { max_instances: 3, max_idle_minutes: 0, tick_seconds: 20 },
      world: { startupMinutes: 30 },
    });
    h.world.addJobs(500);
    await h.run(1);
    h.world.state.queue.waiting.length = 0;
    await h.run(1);
    expect(destroys(h)).toEqual([]);
    await h.runUntil(() => destroys(h).length > 0, 3);
    expect(await openAlert(h, "demand_alternates")).toBeUndefined();
  });
});
