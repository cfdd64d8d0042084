import { describe, expect, it } from "vitest";
import { SECOND_MS } from "@/server/core/clock";
import { World } from "@/sim/world/world";
import { manualClock } from "@/test/clock";
import { createHarness } from "@/test/harness";
import { scriptedModel } from "./model/scripted-model";
import { SANDBOX_SETTINGS, SANDBOX_WORLD } from "./settings";
import { OPENING_JOBS, Waves } from "./waves";

/** The sandbox's world, settings and waves on the virtual clock, and the second at which each part of the story is seen. */
async function watchAfter(lateSeconds: number) {
  const h = await createHarness({ settings: SANDBOX_SETTINGS, world: SANDBOX_WORLD, model: scriptedModel });
  const waves = new Waves(h.world);
  const startMs = h.clock.now().getTime();
  const second = () => (h.clock.now().getTime() - startMs) / SECOND_MS - lateSeconds;
  while (second() < 0) {
    waves.step();
    await h.tick(2);
  }
  waves.visit();

  const seen: Record<string, number> = {};
  const running = () => h.world.rentals.filter(({ phase }) => phase === "running").length;
  const parts = Object.entries({
    waiting: () => h.world.state.queue.waiting.length === OPENING_JOBS && running() === 0,
    working: () => running() > 0,
    drained: () => h.world.jobsLeft === 0,
    released: () => h.world.rentals.length === 0,
  });
  while (second() < 150 && parts.length > 0) {
    waves.step();
    // Check before the tick, since a tick that rents several machines lasts many seconds.
    if (parts[0][1]()) seen[parts.shift()[0]] = second();
    await h.tick(2);
  }
  return { h, seen };
}

describe("the sandbox's opening story", () => {
  it.each([
    ["at once", 0],
    ["while the first wave is being served", 32],
  ])("is over within two minutes for an operator who looks %s", async (_, lateSeconds) => {
    const { h, seen } = await watchAfter(lateSeconds);
    expect(seen.working - seen.waiting).toBeGreaterThanOrEqual(10);
    expect(seen.released).toBeLessThan(110);
    expect(h.world.state.destroyed.length).toBeGreaterThan(1);
    expect(h.world.rateLimitedCalls).toBe(0);
    expect(await h.db.agentRun.count({ where: { status: "done", action: { not: null } } })).toBeGreaterThan(
      0,
    );
  });

  it("is not replayed over work that an operator has added, before a restart or after", () => {
    const clock = manualClock();
    const world = new World({
      seed: 1,
      clock,
      vastApiKey: "key",
      sshPortOf: () => 22,
      options: SANDBOX_WORLD,
    });
    const waves = new Waves(world);
    world.addOwnWorker("own", 600);
    waves.add(500);
    clock.advance(120 * SECOND_MS);
    const left = world.jobsLeft;
    expect(left).toBeLessThan(500 + OPENING_JOBS);

    waves.visit();
    new Waves(world).visit();
    expect(world.jobsLeft).toBe(left);
  });
});
