import { describe, expect, it } from "vitest";
import { inState, openAlert, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";
import { resumeRollout, rolloutFact } from "./rollout";

const images = async (h) =>
  (await h.instances()).filter(({ state }) => state !== "gone").map(({ image }) => image);

describe("a new image", () => {
  it("replaces the fleet one machine at a time, each after its first job", async () => {
    const { h } = await readyFleet(2, { settings: { wait_target_minutes: 10_000 } });
    await h.set({ worker_image: "acme/prover:2" });
    await h.runUntil(
      async () => {
        h.world.addJobs(4);
        expect(h.world.rentals.length).toBeLessThanOrEqual(3);
        expect((await inState(h, "running")).length).toBeGreaterThanOrEqual(2);
        return (await rolloutFact.read(h.ctx)).message.startsWith("Every machine");
      },
      50,
      90,
    );
    expect(new Set(await images(h))).toEqual(new Set(["acme/prover:2"]));
  });

  it("keeps the old machine while the new one reports that it runs, and never reaches the queue", async () => {
    const { h, fleet } = await readyFleet(1, { settings: { wait_target_minutes: 10_000 } });
    const onlyTheOld = scripts.edit((reply) => ({ ...reply, workers: reply.workers.slice(0, 1) }));
    h.network.intercept("demand", onlyTheOld);
    await h.set({ worker_image: "acme/prover:2" });
    await h.runUntil(async () => (await h.instances())[1]?.readyAt, 15);
    await h.run(2);
    expect((await h.instances())[0]).toMatchObject({ id: fleet[0].id, state: "running" });
    expect((await rolloutFact.read(h.ctx)).proven).toBe(false);
  });

  it("stops at its first failure, keeps the old machines, and serves new work with the old image", async () => {
    const { h, fleet } = await readyFleet(2, {
      world: { brokenImages: ["acme/prover:2"] },
      settings: { tick_seconds: 120 },
    });
    await h.set({ worker_image: "acme/prover:2" });
    await h.runUntil(() => openAlert(h, "rollout_stopped"), 60);
    await h.set({ min_instances: 3 });
    await h.run(6);
    expect(await images(h)).toEqual(["acme/prover:1", "acme/prover:1", "acme/prover:1"]);
    expect(h.world.rentals.map(({ id }) => id)).toEqual(
      expect.arrayContaining(fleet.map(({ vastId }) => vastId)),
    );

    await resumeRollout(h.ctx);
    await h.tick();
    expect(await images(h)).toContain("acme/prover:2");
  });
});
