import { expect, it } from "vitest";
import { overviewReport } from "@/server/reports/overview";
import { ask, readyFleet } from "@/test/fleet";
import { readSpend } from "./costs";

it("keeps a disk that the operator stopped long past max_stopped_hours, and shows what it has cost", async () => {
  const { h, fleet } = await readyFleet(1, { settings: { max_stopped_hours: 8 } });
  const disks = async () => (await overviewReport(h.ctx)).needs.filter(({ key }) => key.startsWith("disk"));
  await h.set({ min_instances: 0 });
  await ask(h, "operator", { kind: "stop", instanceId: fleet[0].id, force: true });
  await h.run(2);
  expect(await disks()).toEqual([]);
  await h.run(24 * 60, 8 * 3_600);
  expect(h.world.rentals).toMatchObject([{ phase: "stopped" }]);
  expect(await disks()).toMatchObject([{ title: expect.stringContaining("9001 has cost $1.20") }]);
});

it("counts a gap between ticks at the new price, when the price has risen in it", async () => {
  const { h, fleet } = await readyFleet(1);
  h.world.rental(fleet[0].vastId).host.dollarsPerHour *= 3;
  await h.tick(4 * 3_600);
  expect((await readSpend(h.ctx)).todayDollars).toBeGreaterThanOrEqual(h.world.state.dollarsBilled);
});
