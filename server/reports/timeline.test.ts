import { describe, expect, it } from "vitest";
import type { DemandPoint } from "@/server/demand/history";
import { timelineOf } from "./timeline";

const at = (seconds: number) => new Date(seconds * 1_000).toISOString();

function sample(seconds: number, fields: Partial<DemandPoint> = {}): DemandPoint {
  const queue = {
    pending: 3,
    pendingMax: 3,
    running: 0,
    aliveWorkers: 0,
    oldestPendingSeconds: null,
    arrivals: 0,
  };
  const fleet = { runningInstances: 0, startingInstances: 0, dollarsPerHour: 0 };
  return { at: new Date(at(seconds)), ...queue, ...fleet, workersDeadShare: 0, staleShare: 0, ...fields };
}

describe("the timeline", () => {
  it("joins neighbouring ticks into one period, although they are several steps apart", () => {
    const dead = { workersDeadShare: 1 };
    const samples = [sample(0, dead), sample(20, dead), sample(40), sample(60, dead)];
    expect(timelineOf(samples, 5_000, 60_000).workers_dead).toEqual([
      { from: at(0), to: at(40) },
      { from: at(60), to: at(65) },
    ]);
  });

  it("marks the time in which nothing ran as stale, and breaks the line there", () => {
    const { points, stale } = timelineOf([sample(0, { staleShare: 0.5 }), sample(600)], 5_000, 60_000);
    expect(stale).toEqual([{ from: at(0), to: at(600) }]);
    expect(points.map((point) => point.pending)).toEqual([3, null, 3]);
  });

  it("shows no wait for an empty queue, and an unknown one where the source gives no age", () => {
    const samples = [sample(0, { pending: 0 }), sample(5), sample(10, { oldestPendingSeconds: 90 })];
    expect(timelineOf(samples, 5_000, 60_000).points.map((point) => point.oldest_wait_minutes)).toEqual([
      0,
      null,
      1.5,
    ]);
  });
});
