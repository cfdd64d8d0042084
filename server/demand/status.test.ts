import { describe, expect, it } from "vitest";
import { after, DAY_MS, HOUR_MS, MINUTE_MS } from "@/server/core/clock";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { testCore } from "@/test/database";
import { arrivalsBetween } from "./arrivals";
import { pruneDemandHistory, readDemandHistory, recordDemandSample, recordedArrivals } from "./history";
import { pollDemand, readDemand } from "./status";
import { BARE_READING } from "./types";

const FLEET = { runningInstances: 0, startingInstances: 2, dollarsPerHour: 1 };

async function setUp() {
  const ctx = await testCore({ demand: { read: null } });
  /** One tick in which the source gives these fields, or fails with this error. */
  async function tick(answer, afterMs = 20_000) {
    ctx.clock.advance(afterMs);
    ctx.demand.read = async () =>
      answer instanceof Error ? Promise.reject(answer) : { ...BARE_READING, ...answer };
    const status = await pollDemand(ctx);
    await recordDemandSample(ctx, status, FLEET);
    return status;
  }
  return { ctx, tick };
}

describe("the status", () => {
  it("reads a reading that the first release stored", async () => {
    const { ctx } = await setUp();
    const { followsCapacity, ...rest } = { ...BARE_READING, pending: 8 };
    const good = {
      reading: { ...rest, proofshareEnabled: true },
      atMs: ctx.clock.now().getTime(),
      unaccountedJobs: 0,
    };
    await ctx.db.fact.create({ data: { key: "demand", value: { good, failure: null } } });
    expect((await readDemand(ctx, DEFAULT_SETTINGS)).reading).toEqual({ ...rest, followsCapacity: true });
  });

  it("keeps the last good reading through failures, and since when they have lasted", async () => {
    const { ctx, tick } = await setUp();
    ctx.secrets.add("the-password");
    const { observedAt } = await tick({ pending: 59 });
    const { failingSince } = await tick(new Error("refused"));
    await tick(new Error("the-password\u0000 is \u001b[31mwrong"));

    expect(await readDemand(ctx, DEFAULT_SETTINGS)).toMatchObject({
      reading: { pending: 59 },
      observedAt,
      stale: true,
      error: "[redacted] is wrong",
      failingSince,
    });
    expect(await tick({ pending: 0 })).toMatchObject({ stale: false, error: null, failingSince: null });
  });

  it("is stale with no source, and says which variables give one", async () => {
    const status = await pollDemand(await testCore({ demand: null }));
    expect(status).toMatchObject({
      reading: null,
      stale: true,
      error: expect.stringContaining("DEMAND_URL"),
    });
  });

  it.each([61_000, -HOUR_MS])("goes stale when the clock moves by %i ms with no tick", async (ms) => {
    const { ctx, tick } = await setUp();
    await tick({ pending: 1 });
    expect((await readDemand(ctx, DEFAULT_SETTINGS)).stale).toBe(false);
    ctx.clock.advance(ms);
    expect((await readDemand(ctx, DEFAULT_SETTINGS)).stale).toBe(true);
  });
});

describe("the history", () => {
  it("leaves the queue unknown where readings failed, and marks dead and stale stretches", async () => {
    const { ctx, tick } = await setUp();
    const from = ctx.clock.now();
    await tick({ pending: 10 }, 0);
    await tick({ pending: 30, workers: [{ alive: true, jobTypes: null }] });
    await tick(new Error("down"), MINUTE_MS);
    ctx.clock.advance(40_000);

    expect(await readDemandHistory(ctx, from, 2)).toMatchObject({
      stepSeconds: 60,
      points: [
        { at: from, pending: 20, pendingMax: 30, aliveWorkers: 0.5, workersDeadShare: 0.5, staleShare: 0 },
        { pending: null, aliveWorkers: null, staleShare: 1, startingInstances: 2, dollarsPerHour: 1 },
      ],
    });
  });

  it("still serves a year after the fine rows are pruned", async () => {
    const { ctx, tick } = await setUp();
    const from = ctx.clock.now();
    await tick({ pending: 10 });
    await tick({ pending: 40 });
    ctx.clock.advance(364 * DAY_MS);
    await pruneDemandHistory(ctx);

    expect(await ctx.db.demandSample.count()).toBe(1);
    expect((await readDemandHistory(ctx, from)).points).toMatchObject([{ pending: 25, arrivals: 40 }]);
  });

  it("records arrivals by the minute, with what the first reading finds and without proofshare", async () => {
    const { ctx, tick } = await setUp();
    const from = ctx.clock.now();
    await tick({ pending: 5 });
    await tick({ pending: 12, running: 3 }, MINUTE_MS);
    await tick({ pending: 23, queue: [{ pending: 8, running: 0, followsCapacity: true }] }, MINUTE_MS);
    expect(await recordedArrivals(ctx, from)).toEqual([
      { at: from, jobs: 5 },
      { at: after(from, MINUTE_MS), jobs: 10 },
    ]);
  });
});

describe("arrivals", () => {
  /** What is estimated for each minute, for a queue with these true arrivals that serves two jobs a minute. */
  function estimate(arrivals) {
    const finished = [];
    let before = { ...BARE_READING, pending: 0, completedLast15m: 0 };
    let carried = { unaccountedJobs: 0 };
    return arrivals.map((jobs) => {
      finished.push(Math.min(2, before.pending));
      const completedLast15m = finished.slice(-15).reduce((sum, count) => sum + count);
      const now = { ...before, pending: before.pending + jobs - finished.at(-1), completedLast15m };
      const result = arrivalsBetween(before, now, MINUTE_MS, carried);
      [before, carried] = [now, result];
      return result.jobs;
    });
  }

  it("reads a burst as a burst, and its draining as nothing", () => {
    const [burst, ...rest] = estimate([59, ...Array(90).fill(0)]);
    expect(burst).toBe(59);
    expect(rest.reduce((sum, jobs) => sum + jobs)).toBeCloseTo(0);
  });

  it("sees a burst at once while an earlier one is draining", () => {
    const arrivals = [20, 0, 0, 0, 0, 0, 8, 0, 0, 5, ...Array(30).fill(0)];
    expect(estimate(arrivals)).toEqual(arrivals.map((jobs) => expect.closeTo(jobs)));
  });

  it("sees steady work that never makes the queue grow", () => {
    expect(estimate(Array(60).fill(1)).at(-1)).toBeCloseTo(1);
  });

  it.each([20, 23, 60, 300])("keeps up with jobs that come and go within a tick of %i s", async (seconds) => {
    const doneAt = Array.from({ length: 400 }, (_, job) => 1 + 6 * job);
    const doneBy = (second) => doneAt.filter((at) => at <= second).length;
    const { tick } = await setUp();
    let total = 0;
    for (let second = 0; second < 2_400 + seconds; second += seconds) {
      const completedLast15m = doneBy(second) - doneBy(second - 900);
      total += (await tick({ pending: 0, completedLast15m }, seconds * 1_000)).arrivals ?? 0;
    }
    expect(Math.abs(total - 400)).toBeLessThan(8);
  });

  it("reads a steady stream that began before the first reading as steady", () => {
    const reading = { ...BARE_READING, pending: 0, completedLast15m: 150 };
    let last = { unaccountedJobs: 0 };
    for (let minute = 0; minute < 40; minute++) {
      last = arrivalsBetween(reading, reading, MINUTE_MS, last);
      expect(last.jobs).toBeCloseTo(10);
    }
  });
});
