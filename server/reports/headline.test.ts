import { describe, expect, it } from "vitest";
import { explain } from "@/server/constraints/explain";
import { type HeadlineInput, headline } from "./headline";

function say(demand: Partial<HeadlineInput["demand"]>, rest: Partial<HeadlineInput> = {}) {
  return headline({
    listingFailed: false,
    missedTarget: null,
    minutesUntilDue: [],
    silentMachines: 0,
    machines: 0,
    dollarsPerHour: 0,
    constraint: null,
    ...rest,
    demand: {
      pending: 0,
      running: 0,
      alive_workers: 0,
      workers_dead: false,
      stale: false,
      error: null,
      ...demand,
    },
  });
}

const UNSERVED = { pending: 59, workers_dead: true };

describe("the overview's sentence", () => {
  it("tells a cold start from a dead fleet", () => {
    expect(say(UNSERVED, { minutesUntilDue: [35, 20, 48] })).toEqual({
      tone: "info",
      text: "59 jobs wait; 3 machines are starting, first due in 20 min.",
    });
    expect(say(UNSERVED, { silentMachines: 4 })).toEqual({
      tone: "bad",
      text: "59 jobs wait and 4 workers have gone silent.",
    });
  });

  it("stays grave while the replacements for dead workers start", () => {
    expect(say(UNSERVED, { silentMachines: 1, minutesUntilDue: [50] })).toEqual({
      tone: "bad",
      text: "59 jobs wait and 1 worker has gone silent; 1 machine is starting, due in 50 min.",
    });
  });

  it("gives no negative time for a machine that is later than usual", () => {
    expect(say(UNSERVED, { minutesUntilDue: [-4, 9] }).text).toContain("first due any moment");
  });

  it.each([
    [explain({ kind: "paused" }), "renting is paused", "warn"],
    [explain({ kind: "gather_work", pool: "default", untilMs: 0 }), "more work is being gathered", "info"],
    [null, "no machine is starting", "bad"],
  ])("says what stands between waiting work and a machine: %#", (constraint, why, tone) => {
    expect(say(UNSERVED, { constraint })).toEqual({ tone, text: `59 jobs wait with no worker, and ${why}.` });
  });

  it("never reports an empty queue from a stale reading", () => {
    expect(say({ stale: true, error: "HTTP 500" })).toMatchObject({
      tone: "warn",
      text: expect.stringContaining("cannot be read"),
    });
    expect(say({ stale: true, pending: null }).text).toBe("Waiting for the first reading of the queue.");
    expect(say({}, { listingFailed: true }).tone).toBe("warn");
  });

  it("warns once the oldest job has waited past the target", () => {
    const serving = { pending: 8, running: 2, alive_workers: 2 };
    expect(say(serving)).toEqual({
      tone: "good",
      text: "Work is being served: 2 jobs are running and 8 jobs wait.",
    });
    expect(say(serving, { missedTarget: { type: null, waitedMinutes: 150, targetMinutes: 120 } })).toEqual({
      tone: "warn",
      text: "8 jobs wait, one for 2.5 h, past its target of 2 h.",
    });
  });

  it("does not call work served while no job runs", () => {
    expect(say({ pending: 8, alive_workers: 2 })).toEqual({
      tone: "info",
      text: "2 workers are alive, and 8 jobs wait.",
    });
  });

  it("names the cost of machines that have no work", () => {
    expect(say({}, { machines: 2, dollarsPerHour: 1.2 }).text).toBe(
      "No job waits; 2 machines cost $1.20 an hour.",
    );
    expect(say({}).text).toBe("No job waits, and nothing is rented.");
  });
});
