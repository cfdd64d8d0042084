import { expect, it, vi } from "vitest";
import { DAY_MS } from "@/server/core/clock";
import { ProviderError } from "@/server/providers/types";
import { chargesReport } from "@/server/reports/charges";
import { costsReport } from "@/server/reports/costs";
import { ask, quickHarness, readyFleet } from "@/test/fleet";
import { readSpend } from "./costs";
import { settleBooks, settled } from "./settle";

const spent = async (h) => (await h.instances())[0].dollarsSpent;

async function destroy(h, { id }) {
  await h.set({ paused: true });
  await ask(h, "operator", { kind: "destroy", instanceId: id, force: true });
  await h.runUntil(async () => (await h.instances())[0].state === "gone", 10);
}

it("takes a dud's download out of every figure, once vast.ai has not charged for it", async () => {
  const hosts = [{ defect: "stuck_loading", downloadDollarsPerGb: 0.005 }];
  const h = await quickHarness({ world: { hosts }, settings: { min_instances: 1 } });
  await h.run(10, 120);
  await destroy(h, (await h.instances())[0]);
  const charged = h.world.state.dollarsBilled;
  expect(await spent(h)).toBeGreaterThan(charged + 0.5);

  const [{ vastId, dollarsSpent: estimate }] = await h.instances();
  vi.spyOn(h.ctx.provider, "charges").mockResolvedValueOnce([{ vastId, label: null, dollars: 0 }]);
  await settleBooks(h.ctx);
  expect(await spent(h), "a charge of zero has not been made up yet").toBe(estimate);

  await settleBooks(h.ctx);
  const { duds, total } = await costsReport(h.ctx, "2026-03");
  for (const figure of [await spent(h), total.dollars, (await readSpend(h.ctx)).todayDollars])
    expect(figure).toBeCloseTo(charged, 2);
  expect(duds.dollars).toBeLessThanOrEqual(total.dollars);
  expect((await chargesReport(h.ctx, "2026-03")).differences).toEqual([]);
});

it("keeps its estimate while a charge is unreadable, missing or incomplete, and follows one that grows", async () => {
  const { h, fleet } = await readyFleet(1);
  await h.run(120, 1_800);
  const [{ vastId }] = fleet;
  const settleAt = async (...amounts) => {
    h.ctx.provider.charges = async () => amounts.map((dollars) => ({ vastId, dollars }));
    await settleBooks(h.ctx);
    return spent(h);
  };
  expect(await settleAt(9)).toBeLessThan(9);

  await destroy(h, fleet[0]);
  const estimate = await spent(h);
  h.ctx.provider.charges = () => Promise.reject(new ProviderError("key_refused", "No."));
  await settleBooks(h.ctx);
  expect([await settleAt(), await settleAt(0.1)]).toEqual([estimate, estimate]);
  h.clock.advance(DAY_MS);
  expect([await settleAt(0.1), await settleAt(4, 5)]).toEqual([0.1, 9]);
});

it.each([
  [6, [2, 1.5], [2, 0.5]],
  [4.5, [2, 0.5], [2, 0]],
  [2, [1, 0], [1, 0]],
])("spreads a charge of $%d over the rental's days", (charged, ...expected) => {
  const day = { working: 2, idle: 0, starting: 0, stopped: 0, downloads: 0 };
  const days = settled([{ ...day, downloads: 1 }, day], charged);
  expect(days.map(({ working, downloads }) => [working, downloads])).toEqual(expected);
});

it("keeps a long rental's traffic from falling on its last day", () => {
  const days = Array(16).fill({ working: 8, idle: 0, starting: 0, stopped: 0, downloads: 0 });
  expect(settled(days, 16 * 9).map(({ downloads }) => downloads)).toEqual(Array(16).fill(1));
});
