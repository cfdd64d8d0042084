import { expect, it } from "vitest";
import { planFact } from "@/server/pools/stored-plan";
import { actionsOf, quickHarness } from "@/test/fleet";

it("keeps one proposal, unchanged, while the same 10 jobs wait for approval", async () => {
  const settings = { autonomy: "approve", wait_target_minutes: 4, startup_minutes: 1, jobs_per_hour: 180 };
  const h = await quickHarness({ settings });
  h.world.addJobs(10);
  await h.tick();
  const [first] = await actionsOf(h, "rent");
  for (let tick = 0; tick < 15; tick++) await h.tick(20);
  expect(await actionsOf(h, "rent")).toMatchObject([
    { id: first.id, status: "awaiting_approval", args: { count: first.args.count }, reason: first.reason },
  ]);
});

it("gathers work until the time that it names, pages nobody, and starts the job within the target", async () => {
  const h = await quickHarness({ settings: { gather_work: true, wait_target_minutes: 70 } });
  h.world.addJobs(1);
  const dueMs = h.clock.now().getTime() + 70 * 60_000;
  await h.tick();
  const { constraint } = await planFact.read(h.ctx);
  expect(constraint.message).toMatch(/put off until .* UTC/);
  while (h.clock.now().getTime() < Date.parse(constraint.until) - 3 * 60_000) await h.tick(120);
  expect(h.world.rentals).toEqual([]);

  await h.runUntil(() => h.world.jobsLeft === 0, 30, 60);
  expect(h.clock.now().getTime()).toBeLessThan(dueMs);
  expect((await h.alerts()).filter(({ severity }) => severity !== "info")).toEqual([]);
});
