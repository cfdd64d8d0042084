import { describe, expect, it } from "vitest";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { activeBans } from "@/server/market/bans";
import { destroyRental } from "@/sim/world/lifecycle";
import { ask, inState, openAlert, quickHarness, readyFleet } from "@/test/fleet";
import { createHarness } from "@/test/harness";

const ids = (h) => h.world.rentals.map(({ id }) => id);

describe("trouble that several machines share", () => {
  it("slows renting to one at a time for a bad image, with an alert, and blames no host", async () => {
    const h = await quickHarness({
      settings: { min_instances: 4, tick_seconds: 120 },
      world: { brokenImages: ["acme/prover:1"] },
    });
    await h.runUntil(() => openAlert(h, "brake"), 60);
    const rented = h.network.callsTo("create").length;
    for (let tick = 0; tick < 25; tick++) {
      await h.tick();
      const hopeful = (await inState(h, "unconfirmed", "loading", "parameters")).filter(
        (each) => each.id > rented && each.startOutcome === null,
      );
      expect(hopeful.length).toBeLessThanOrEqual(1);
    }
    expect(h.network.callsTo("create").length).toBeGreaterThan(rented);
    expect(await activeBans(h.ctx)).toEqual([]);

    await h.set({ worker_image: "acme/prover:2" });
    await h.runUntil(async () => (await inState(h, "running")).length === 4, 20);
  });

  it("is one incident: nothing is destroyed, and one machine is rented to test it", async () => {
    const { h, fleet } = await readyFleet(4, { settings: { tick_seconds: 240 } });
    h.world.addJobs(500);
    h.world.setSharedFault("tunnel_down");
    await h.run(60);
    expect(ids(h)).toEqual(expect.arrayContaining(fleet.map(({ vastId }) => vastId)));
    expect(ids(h).length).toBeLessThanOrEqual(5);
    expect(h.network.callsTo("reboot")).toEqual([]);
    expect((await h.alerts()).filter(({ kind }) => kind === "common_cause")).toHaveLength(1);

    h.world.setSharedFault(null);
    await h.runUntil(async () => !(await openAlert(h, "common_cause")), 15);
  });

  it("is tested again after two hours, so that a full fleet does not wait for ever", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3, tick_seconds: 900 } });
    h.world.addJobs(20);
    // The tunnel is back, but these workers will not find it again by themselves.
    const suspects = ids(h);
    for (const id of suspects) h.world.setFault(id, "tunnel_down");
    await h.run(105);
    expect(await openAlert(h, "common_cause")).toBeDefined();
    expect(ids(h)).toEqual(suspects);
    await h.runUntil(() => ids(h).length < 3, 45);
    expect(ids(h)).toEqual(suspects.slice(0, 2));
    await h.runUntil(() => h.world.jobsLeft === 0 && !ids(h).includes(suspects[0]), 75);
  });

  it("keeps its date for that test through gaps between ticks, in which its diagnoses expire", async () => {
    const { h } = await readyFleet(2, { settings: { max_instances: 2 } });
    h.world.addJobs(500);
    const suspects = ids(h);
    for (const id of suspects) h.world.setFault(id, "tunnel_down");
    await h.runUntil(() => openAlert(h, "common_cause"), 30);
    for (let gaps = 0; gaps < 4; gaps++) {
      await h.tick(1_800);
      await h.run(3);
    }
    expect(ids(h)).not.toContain(suspects[1]);
  });

  it("slows renting when something else destroys each new machine, and blames no host", async () => {
    const h = await createHarness({ settings: { min_instances: 3, tick_seconds: 120 } });
    await h.run(4);
    for (const rental of [...h.world.rentals]) destroyRental(h.world.state, rental);
    await h.runUntil(() => openAlert(h, "brake"), 8);
    await h.run(8);
    expect(h.world.rentals).toHaveLength(1);
    expect(await activeBans(h.ctx)).toEqual([]);
  });

  it("lets only two of five go as unhealthy in 15 minutes without approval", async () => {
    const { h, fleet } = await readyFleet(5);
    await h.set({ paused: true });
    h.world.killWorkers();
    await h.tick(240);
    for (const { id } of fleet) await diagnoseNow(h.ctx, id, "agent");
    await h.tick();
    await h.set({ paused: false });
    const outcomes = [];
    for (const { id } of fleet)
      outcomes.push((await ask(h, "agent", { kind: "destroy", instanceId: id })).actions[0].status);
    expect(outcomes).toEqual([
      "pending",
      "pending",
      "awaiting_approval",
      "awaiting_approval",
      "awaiting_approval",
    ]);
  });

  it("destroys nothing when the credit runs out, and starts the machines again when it is back", async () => {
    const { h, fleet } = await readyFleet(3, { settings: { tick_seconds: 300 } });
    h.world.state.creditDollars = 0;
    await h.run(45);
    expect(await openAlert(h, "low_credit")).toMatchObject({ severity: "critical" });
    h.world.state.creditDollars = 500;
    await h.runUntil(async () => (await inState(h, "running")).length === 3, 20);
    expect(ids(h)).toEqual(fleet.map(({ vastId }) => vastId));
  });
});
