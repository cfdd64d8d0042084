import { describe, expect, it } from "vitest";
import { inState, openAlert, readyFleet } from "@/test/fleet";

describe("a running machine's price", () => {
  const world = { hosts: [{}, {}] };

  it("is reported when it triples, and the machine is replaced once another works", async () => {
    const { h } = await readyFleet(1, { world });
    h.world.rentals[0].host.dollarsPerHour *= 3;
    await h.tick();
    expect((await openAlert(h, "price_rise")).detail).toMatch(/\$1\.40 an hour, up from \$0\.50/);
    await h.runUntil(async () => (await inState(h, "draining")).length === 1, 8);
    expect(await inState(h, "running")).toMatchObject([{ vastId: 9002 }]);
    await h.run(4);
    expect(h.world.rentals).toMatchObject([{ id: 9002 }]);
    expect(await openAlert(h, "price_rise")).toBeUndefined();
  });

  it("is reported when it creeps past offer_filter, and the machine stays since a start-up would cost more", async () => {
    const { h } = await readyFleet(1, { world, settings: { offer_filter: "dph<=0.52" } });
    h.world.rentals[0].host.dollarsPerHour += 0.03;
    await h.run(4);
    expect(await openAlert(h, "price_rise")).toBeDefined();
    expect(h.network.callsTo("create")).toHaveLength(1);
  });
});
