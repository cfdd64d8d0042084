import { describe, expect, it } from "vitest";
import { activeBans } from "@/server/market/bans";
import { destroyRental } from "@/sim/world/lifecycle";
import { actionsOf, ask, inState, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

describe("a host", () => {
  it.each([
    ["the instance no longer exists", (h) => destroyRental(h.world.state, h.world.rentals[0]), 0],
    ["vast.ai refuses the key", (h) => h.network.intercept("start", scripts.keyRefused), 0],
    ["another renter has its GPU", (h) => Object.assign(h.world.rentals[0].host, { taken: true }), 1],
  ])("is banned for a failed start only if it is the cause: %s", async (_, spoil, bans) => {
    const { h, fleet } = await readyFleet(1);
    await h.set({ min_instances: 0 });
    await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
    await h.run(2);
    spoil(h);
    await ask(h, "operator", { kind: "start", instanceId: fleet[0].id });
    await h.runUntil(async () => (await actionsOf(h, "start", "failed")).length > 0, 15);
    expect(await activeBans(h.ctx)).toHaveLength(bans);
  });

  it("is not blamed when its contract ends on the announced date", async () => {
    const { h } = await readyFleet(1);
    h.world.rentals[0].host.contractEndsAtMs = h.clock.now().getTime() + 120_000;
    await h.runUntil(async () => (await inState(h, "gone")).length > 0, 15);
    expect(await inState(h, "gone")).toMatchObject([{ failed: false }]);
    expect(await activeBans(h.ctx)).toEqual([]);
  });
});
