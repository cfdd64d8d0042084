import { describe, expect, it } from "vitest";
import { readCapacity } from "@/server/actions/capacity";
import { DAY_MS } from "@/server/core/clock";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { ask, dropMinimum, inState, quickHarness, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

describe("a clock that is set back", () => {
  it("holds up neither billing, nor a drain, nor the healing of a machine", async () => {
    const { h, fleet } = await readyFleet(2);
    await ask(h, "operator", { kind: "drain", instanceId: fleet[0].id });
    await h.set({ max_instances: 1 });
    await h.tick();
    h.world.setFault(fleet[1].vastId, "killed");
    h.process.clockErrorMs = -DAY_MS;
    await h.run(5);

    expect(await inState(h, "gone")).toMatchObject([{ id: fleet[0].id }]);
    const kept = (await h.instances())[1];
    expect(kept.rebootedAt).not.toBeNull();
    expect(kept.dollarsSpent - fleet[1].dollarsSpent).toBeGreaterThan((kept.dollarsPerHour * 4) / 60);
  });

  it("makes no diagnosis fresh again, and no steering last longer", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { max_idle_minutes: 600 } });
    await dropMinimum(h);
    await diagnoseNow(h.ctx, fleet[0].id, "agent");
    await ask(h, "agent", { kind: "set_capacity", maxInstances: 1, minutes: 70 });
    await h.tick(3_600);
    h.process.clockErrorMs = -3_600_000;
    await h.tick(20);

    expect(await ask(h, "agent", { kind: "reboot", instanceId: fleet[0].id })).toMatchObject({ status: 428 });
    expect(await readCapacity(h.ctx)).not.toBeNull();
    h.clock.advance(11 * 60_000);
    expect(await readCapacity(h.ctx)).toBeNull();
  });
});

describe("a clock that jumps ahead", () => {
  it.each([
    ["whose creates got no answer", {}, scripts.commitThen(scripts.badGateway)],
    ["that could by then have destroyed themselves", { max_unattended_minutes: 30 }, null],
  ])("gives up no unlisted rentals %s", async (_, settings, script) => {
    const h = await quickHarness({
      settings: { min_instances: 3, max_instances: 3, tick_seconds: 20, ...settings },
      world: { listLagSeconds: 240, speaksWorkerProtocol: false },
    });
    if (script) h.network.intercept("create", script, { times: 3 });
    await h.runUntil(async () => (await h.instances()).filter((each) => each.missingSince).length === 3, 3);
    h.process.clockErrorMs = DAY_MS;
    await h.run(1);

    expect(await inState(h, "unconfirmed")).toHaveLength(3);
    expect(h.network.callsTo("create")).toHaveLength(3);
  });
});
