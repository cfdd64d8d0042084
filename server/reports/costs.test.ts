import { parse } from "csv-parse/sync";
import { expect, it } from "vitest";
import { createInstances } from "@/server/instances/save";
import { ProviderError } from "@/server/providers/types";
import { testCore } from "@/test/database";
import { createHarness } from "@/test/harness";
import { chargesReport } from "./charges";
import { costsCsv, costsReport } from "./costs";

/** As vast.ai answers: one row for each instance, summed over the days asked for. */
function totalsOf(charges, from, to) {
  const totals = new Map();
  for (const { vastId, label, day, dollars } of charges) {
    if (new Date(day) < from || new Date(day) > to) continue;
    totals.set(vastId, { vastId, label, dollars: dollars + (totals.get(vastId)?.dollars ?? 0) });
  }
  return [...totals.values()];
}

/** Records three instances on 2 March: a good rental, one that never started, and one adopted that day. */
async function books(charges = []) {
  const core = await testCore({ provider: { charges: async (from, to) => totalsOf(charges, from, to) } });
  const rental = {
    managed: true,
    state: "gone",
    rentedAt: core.clock.now(),
    dollarsPerHour: 1,
    rentedBy: "planner",
  };
  await createInstances(core, [
    { ...rental, vastId: 1, startOutcome: "worked", label: "=HYPERLINK(1)" },
    { ...rental, vastId: 2, startOutcome: "dud" },
    { ...rental, vastId: 3, state: "running", rentedBy: null },
  ]);
  await core.db.spend.createMany({
    data: [
      { day: "2025-12-31", instanceId: 1, working: 100 },
      { day: "2026-03-02", instanceId: 1, working: 6, idle: 1, stopped: 0.5, jobs: 400 },
      { day: "2026-03-02", instanceId: 2, starting: 1, downloads: 0.5 },
      { day: "2026-03-02", instanceId: 3, working: 1, jobs: 100 },
    ],
  });
  const usage = { purpose: "agent", calls: 2, promptTokens: 2e9, completionTokens: 50 };
  await core.db.modelUsage.createMany({
    data: ["2026-02-28", "2026-03-01", "2026-03-02"].map((day) => ({ ...usage, day })),
  });
  return core;
}

it("adds up a month by day, machine and cause, with its duds and tokens", async () => {
  expect(await costsReport(await books(), "2026-03")).toMatchObject({
    months: ["2026-03", "2026-02", "2026-01", "2025-12"],
    total: {
      working: 7,
      idle: 1,
      starting: 1,
      stopped: 0.5,
      downloads: 0.5,
      dollars: 10,
      dollars_per_job: 0.02,
      machines: 3,
    },
    duds: { machines: 1, dollars: 1.5 },
    days: [
      { day: "2026-03-01", dollars: 0 },
      { day: "2026-03-02", dollars: 10 },
    ],
    machines: [
      { vast_id: 1, dollars: 7.5, dud: false },
      { vast_id: 2, dollars: 1.5, dud: true },
      { vast_id: 3, dollars: 1, dud: false },
    ],
    tokens: [{ purpose: "agent", calls: 4, prompt_tokens: 4e9, completion_tokens: 100 }],
  });
});

it("says what bids cost and saved, and how many were outbid", async () => {
  const core = await books();
  const bid = { bidDollarsPerHour: 0.9, onDemandDollarsPerHour: 1.5 };
  await core.db.instance.update({ where: { id: 1 }, data: { ...bid, outbidAt: core.clock.now() } });
  await core.db.instance.update({ where: { id: 3 }, data: bid });
  const { bids, machines } = await costsReport(core, "2026-03");
  expect(bids).toEqual({ machines: 2, dollars: 8.5, outbid: 1, saved_dollars: 4 });
  expect(machines).toMatchObject([
    { rental_type: "bid", outbid: true },
    { rental_type: "on_demand", outbid: false },
    { rental_type: "bid", outbid: false },
  ]);
  const rows = parse(await costsCsv(core, "2026-03"), { bom: true, columns: true });
  expect(rows.map((row) => row.saved_by_bid_dollars)).toEqual(["3.5", "0", "0.5"]);
});

it("has every day of a past month, and no cost per job without a job", async () => {
  const { days, total } = await costsReport(await books(), "2026-02");
  expect(days).toHaveLength(28);
  expect(total).toMatchObject({ dollars: 0, dollars_per_job: null, machines: 0 });
});

it("exports rows that add up to the statement, in which a label is not a formula", async () => {
  const rows = parse(await costsCsv(await books(), "2026-03"), { bom: true, columns: true });
  expect(rows.reduce((sum, row) => sum + Number(row.total_dollars), 0)).toBe(10);
  expect(rows[0]).toMatchObject({ vast_id: "1", label: "'=HYPERLINK(1)", jobs: "400" });
});

it("sets only our own machines' charges against the books", async () => {
  const charge = (vastId, dollars, day = "2026-03-02", label = null) => ({ vastId, dollars, day, label });
  const core = await books([
    charge(1, 8),
    charge(1, 99, "2026-02-28"),
    charge(2, 1.5),
    charge(3, 24, "2026-03-01"),
    charge(3, 1),
    charge(4, 2, "2026-03-02", "fw-test-unknown-to-the-books"),
    charge(5, 30),
  ]);
  expect(await chargesReport(core, "2026-03")).toMatchObject({
    recorded_dollars: 10,
    charged_dollars: 12.5,
    difference_dollars: 2.5,
    other_dollars: 54,
    differences: [
      { vast_id: 4, difference_dollars: 2 },
      { vast_id: 1, difference_dollars: 0.5 },
    ],
  });
});

it("reports no difference at all when vast.ai cannot be asked", async () => {
  const core = await books();
  core.provider.charges = () => Promise.reject(new ProviderError("unclear", "It timed out."));
  await expect(chargesReport(core, "2026-03")).rejects.toMatchObject({
    status: 502,
    code: "charges_unavailable",
  });
});

it("agrees with the simulated marketplace's own bill over a day's end", async () => {
  const h = await createHarness({ start: new Date("2026-03-02T22:00:00Z"), settings: { min_instances: 2 } });
  await h.run(240, 1_800);
  const { charged_dollars, difference_dollars } = await chargesReport(h.ctx, "2026-03");
  expect(charged_dollars).toBeCloseTo(h.world.state.dollarsBilled, 1);
  expect(Math.abs(difference_dollars)).toBeLessThan(0.05 * charged_dollars);
});
