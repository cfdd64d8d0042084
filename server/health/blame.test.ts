import { describe, expect, it } from "vitest";
import { actionsOf, inState, openAlert, readyFleet } from "@/test/fleet";
import { scripts } from "@/test/harness";

const destroys = (h) => h.network.callsTo("destroy");
const creates = (h) => h.network.callsTo("create");

describe("jobs that fail", () => {
  it.each([
    [1, 1],
    [2, 4],
  ])("cost none of %i workers when they come in batches", async (count, max_instances) => {
    const { h } = await readyFleet(count, {
      settings: { max_instances, wait_target_minutes: 600 },
    });
    for (const goodJobs of [0, 4]) {
      h.world.state.queue.badJobs = 8;
      h.world.addJobs(8 + goodJobs);
      await h.run(16, 120);
    }
    expect(h.world.state.queue.completed).toBe(4);
    expect(await actionsOf(h, "drain")).toEqual([]);
    expect(creates(h)).toHaveLength(count);
  });

  it("never take the last worker out, and one success frees the others", async () => {
    const { h } = await readyFleet(3, { settings: { max_instances: 3 } });
    h.world.state.queue.badJobs = 500;
    h.world.addJobs(500);
    await h.runUntil(async () => (await inState(h, "draining")).length === 2, 15);
    await h.run(5);
    expect(await inState(h, "running")).toHaveLength(1);
    expect(await openAlert(h, "common_cause")).toBeDefined();

    h.world.state.queue.badJobs = 0;
    await h.run(3);
    expect(await inState(h, "running")).toHaveLength(3);
    expect(await openAlert(h, "common_cause")).toBeUndefined();
    expect(destroys(h)).toEqual([]);
  });

  it("are not put down to the hosts by a new machine that has finished nothing yet", async () => {
    const { h } = await readyFleet(2, { settings: { max_instances: 2 } });
    h.world.state.queue.badJobs = 500;
    h.world.addJobs(500);
    await h.runUntil(() => openAlert(h, "common_cause"), 16, 120);
    await h.run(2);
    // A job that fails at once is seldom seen in hand.
    const betweenJobs = (body) => ({
      ...body,
      workers: body.workers.map((each) => ({ ...each, running: 0 })),
    });
    h.network.intercept("demand", scripts.edit(betweenJobs));
    await h.set({ max_instances: 3 });
    await h.run(5, 30);
    expect(creates(h)).toHaveLength(3);
    expect([...h.network.callsTo("reboot"), ...destroys(h)]).toEqual([]);
  });

  it("are a machine's fault when its peer succeeds, although its logs name no cause", async () => {
    const { h, fleet } = await readyFleet(2, { settings: { max_instances: 2 } });
    h.world.addJobs(100);
    const { prover } = h.world.rental(fleet[0].vastId);
    Object.assign(prover, { jobsPerHour: 0.001 });
    for (let minute = 0; minute < 5; minute++) {
      prover.failedAtMs.push(h.clock.now().getTime());
      await h.tick();
    }
    expect(await actionsOf(h, "drain")).toMatchObject([{ instanceId: fleet[0].id }]);
  });
});
