import { describe, expect, it } from "vitest";
import { actionsOf, ask, quickHarness } from "@/test/fleet";

describe("a trial rental", () => {
  it("is followed through its first job and its drain, even under observe", async () => {
    const h = await quickHarness({ settings: { autonomy: "observe" } });
    h.world.addJobs(30);
    await h.tick();
    await ask(h, "operator", { kind: "rent", count: 1, trialDollars: 3 });
    await h.work();
    await h.runUntil(() => h.world.rentals.length === 0, 15);
    expect(await actionsOf(h, "drain", "done")).toMatchObject([
      { reason: expect.stringContaining("first job") },
    ]);
    expect(h.world.jobsLeft).toBeLessThan(30);
  });

  it("is destroyed before it costs more than its limit when no job comes", async () => {
    const h = await quickHarness({ settings: { tick_seconds: 600 } });
    await h.tick();
    await ask(h, "operator", { kind: "rent", count: 1, trialDollars: 1.5 });
    await h.work();
    await h.runUntil(() => h.world.rentals.length === 0, 300);
    expect(10_000 - h.world.state.creditDollars).toBeLessThanOrEqual(1.5);
  });
});
