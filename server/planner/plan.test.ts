import { describe, expect, it } from "vitest";
import { MINUTE_MS } from "@/server/core/clock";
import {
  afterArrivals,
  type Changes,
  demand,
  machine,
  offer,
  rental,
  rented,
  snapshot,
} from "@/test/planner";
import { plan } from "./plan";

const decide = (changes: Changes) => plan(snapshot(changes));
const kinds = (changes: Changes) => decide(changes).decisions.map(({ kind }) => kind);
/** Twelve bursts of 200 jobs, one every so many hours, and the last one just served. */
const burstsEvery = (hours: number) =>
  afterArrivals(Array.from({ length: 48 * hours + 1 }, (_, step) => (step % (4 * hours) === 0 ? 200 : 0)));

describe("sizing", () => {
  it("rents what can start the jobs in time, and fewer for a longer target", () => {
    // A rental starts about 52 jobs within 2 hours, and 142 within 4.
    expect(rented(decide({ demand: demand(520) }))).toBeOneOf([10, 11, 12]);
    expect(rented(decide({ demand: demand(520), policy: { waitTargetMinutes: 240 } }))).toBeOneOf([4, 5]);
  });

  it("counts starting machines and the operator's own workers", () => {
    const starting = [machine(1, { phase: "starting", minutesInPhase: 0 })];
    expect(kinds({ demand: demand(10), machines: starting })).toEqual([]);
    expect(kinds({ demand: demand(520, { ownJobsPerHour: 300 }) })).toEqual([]);
  });

  it("gives a job type its own target", () => {
    const backlog = [{ type: "snap", waiting: 520, oldestWaitMinutes: 0 }];
    const policy = { waitTargetMinutesByType: { snap: 90 } };
    const result = decide({ demand: demand(0, { backlog }), policy });
    expect(rented(result)).toBeGreaterThan(15);
    expect(result.summary).toContain("For the 90 min target");
    const machines = Array.from({ length: 10 }, (_, id) => machine(id, { jobsHeld: 1 }));
    const served = demand(0, { running: 10, backlog: [{ ...backlog[0], waiting: 5 }] });
    expect(decide({ demand: served, machines, policy }).summary).toContain("enough for the 90 min target");
  });

  it("has machines ready for upcoming work, and not hours early", () => {
    const upcoming = (inMinutes: number) => ({ demand: demand(0, { upcoming: [{ inMinutes, jobs: 500 }] }) });
    // Rented 40 minutes ahead, a machine starts about 78 of them in time.
    expect(rented(decide(upcoming(40)))).toBeOneOf([5, 6, 7]);
    expect(kinds(upcoming(75))).toEqual([]);
    expect(kinds(upcoming(180))).toEqual([]);
    expect(kinds({ ...upcoming(70), machines: [machine(1)] })).not.toContain("destroy");
  });

  it("rents for the stream that its past foretells, but never without a job to give", () => {
    const policy = { waitTargetMinutes: 30 };
    const past = { ...afterArrivals(new Array(200).fill(50)), offers: [offer(1)], policy };
    expect(kinds(past)).toEqual([]);
    const forStream = rented(decide({ ...past, demand: demand(20) }));
    expect(forStream).toBeGreaterThanOrEqual(4);
    expect(forStream).toBeGreaterThan(rented(decide({ offers: [offer(1)], policy, demand: demand(20) })));
  });

  it("gives the sums for the fleet that it chose and for the fleet as it is", () => {
    const result = decide({ demand: demand(520), offers: [offer(1)] });
    const [chosen, asItIs] = result.summary
      .split("against")
      .map((half) =>
        [...half.matchAll(/\$([\d.]+\d)/g)].reduce((total, [, amount]) => total + Number(amount), 0),
      );
    expect(result.summary).toMatch(
      new RegExp(`with ${rented(result)} machines now, against .* late jobs with 0`),
    );
    expect(chosen).toBeLessThan(asItIs);
    expect(decide({ demand: demand(520) }).summary).toContain("at a guessed $0.50 an hour");
  });

  it("says how near the waiting work is to missing its target, and marks a rental for it as urgent", () => {
    const after = (oldestWaitMinutes: number) =>
      decide({ demand: demand(0, { backlog: [{ type: null, waiting: 10, oldestWaitMinutes }] }) });
    expect(decide({}).urgency).toBe(0);
    expect(after(0).urgency).toBeCloseTo((50 + 12) / 120);
    expect(after(0).decisions).toMatchObject([{ kind: "rent", urgent: false }]);
    expect(after(110).urgency).toBeCloseTo((110 + 50) / 120);
    expect(after(110).decisions).toMatchObject([{ kind: "rent", urgent: true }]);
  });

  it("rents more readily once the late jobs have used up the target", () => {
    const { memory } = decide({});
    const withLate = (lateJobs: number) =>
      rented(
        decide({
          demand: demand(520),
          memory: { ...memory, tally: { jobs: 50_000, lateJobs, noticeJobMinutes: 0 } },
        }),
      );
    expect(withLate(2_500)).toBeGreaterThan(withLate(0));
  });

  it("does nothing while demand is unknown, and says so", () => {
    const result = decide({ demand: null, machines: [machine(1)], policy: { minInstances: 5 } });
    expect(result).toMatchObject({
      decisions: [],
      wantedMachines: null,
      summary: expect.stringContaining("unknown"),
    });
  });
});

describe("learning", () => {
  it("replaces the first guesses with the fleet's own start-ups, duds and speeds", () => {
    const history = Array.from({ length: 100 }, (_, id) =>
      rental(
        id,
        id % 4 === 0 ? { startupMinutes: null, jobsPerHour: null } : { startupMinutes: 20, jobsPerHour: 80 },
      ),
    );
    const { estimates } = decide({ history });
    expect(estimates.startupMinutes).toBeCloseTo(20, 1);
    expect(estimates.jobsPerHour).toBeCloseTo(80);
    expect(estimates.dudRate).toBeCloseTo(0.24, 1);
    expect(rented(decide({ history, demand: demand(520) }))).toBeOneOf([5, 6, 7]);
  });

  it("follows the arrival rate", () => {
    expect(decide(afterArrivals(new Array(20).fill(30))).estimates.arrivalsPerHour).toBeCloseTo(120);
  });
});

describe("an idle machine", () => {
  const idle = { machines: [machine(1)], offers: [offer(9)], policy: { maxStoppedHours: 24 } };

  it("is kept when work comes back within the hour, with the sums", () => {
    const { decisions, summary } = decide({ ...idle, ...burstsEvery(1), policy: {} });
    expect(decisions).toEqual([]);
    expect(summary).toMatch(/An idle one stays: .*\$\d.* with 1 machine now, against \$\d.* with 0 machines/);
  });

  it("is stopped when work comes back in hours, or destroyed if stopping is ruled out", () => {
    expect(kinds({ ...idle, ...burstsEvery(8) })).toEqual(["stop"]);
    expect(kinds({ ...idle, ...burstsEvery(8), policy: {} })).toEqual(["destroy"]);
  });

  it("is destroyed when nothing says that work will come, or past the limit on idling", () => {
    expect(kinds(idle)).toEqual(["destroy"]);
    const overdue = { machines: [machine(1, { idleMinutes: 10 })], policy: { maxIdleMinutes: 10 } };
    expect(kinds({ ...idle, ...burstsEvery(1), ...overdue })).toEqual(["destroy"]);
  });

  it("is not kept past the limit on idling, nor rented again, on a forecast alone", () => {
    const expected = afterArrivals(Array.from({ length: 48 }, () => 30));
    const under = (maxIdleMinutes: number | null, machines: Changes["machines"]) =>
      kinds({ ...expected, machines, policy: { waitTargetMinutes: 60, maxIdleMinutes } });
    const machines = [machine(1, { idleMinutes: 20 })];
    expect(under(21, machines)).toEqual([]);
    expect(under(20, machines)).toEqual(["destroy"]);
    expect(under(20, [])).toEqual([]);
  });

  it.each([null, 5])(
    "goes in the end, however dear a start-up is beside its rent (limit %s)",
    (maxIdleMinutes) => {
      const machines = [machine(1, { idleMinutes: 1_440, dollarsPerHour: 0.1 })];
      const offers = [offer(9, { downloadDollarsPerGb: 0.02 })];
      const policy = { waitTargetMinutes: 10, startupMinutes: 3, maxIdleMinutes };
      expect(kinds({ machines, offers, policy })).toEqual(["destroy"]);
    },
  );

  it("is neither kept past its limit nor rented for jobs that other workers have claimed", () => {
    const claimed = { ...burstsEvery(1), demand: demand(0, { running: 400 }) };
    const busy = machine(1, { jobsHeld: 400 });
    const policy = { maxIdleMinutes: 10 };
    expect(kinds({ ...claimed, policy, machines: [busy] })).toEqual([]);
    expect(kinds({ ...claimed, policy, machines: [busy, machine(2, { idleMinutes: 10 })] })).toEqual([
      "destroy",
    ]);
  });

  it("is kept while it counts as starting, and a job runs that no other machine accounts for", () => {
    const starting = [1, 2].map((id) =>
      machine(id, { phase: "starting", minutesInPhase: 45, jobsHeld: null }),
    );
    const oneJob = { demand: demand(0, { running: 1 }), policy: { maxIdleMinutes: 0 } };
    expect(kinds({ ...oneJob, machines: starting })).toEqual([]);
    const young = [{ ...starting[0], minutesInPhase: 2 }];
    expect(kinds({ ...oneJob, machines: young })).toEqual([]);
    expect(kinds({ machines: young, demand: demand(0, { running: 4, ownJobsPerHour: 200 }) })).toEqual([
      "destroy",
    ]);
    expect(kinds({ ...oneJob, machines: [...starting, machine(3, { jobsHeld: 1 })] })).toEqual([
      "destroy",
      "destroy",
    ]);
  });

  it("is kept while announced work needs it", () => {
    const machines = [machine(1), machine(2), machine(3)];
    const before = (jobs: number) =>
      kinds({ machines, demand: demand(0, { upcoming: [{ inMinutes: 20, jobs }] }) });
    expect(before(270)).toEqual([]);
    expect(before(60)).toEqual(["destroy", "destroy"]);
  });

  it("goes dearest first, down to the minimum", () => {
    const machines = [machine(1), machine(2, { jobsPerHour: 30 }), machine(3, { dollarsPerHour: 0.4 })];
    expect(decide({ machines, policy: { minInstances: 2 } }).decisions).toMatchObject([{ machineId: 2 }]);
  });
});

describe("a stopped machine", () => {
  const stopped = (changes = {}) => ({
    machines: [machine(1, { phase: "stopped", ...changes })],
    offers: [offer(9)],
  });

  it("is started before anything is rented, unless its host has refused", () => {
    expect(kinds({ ...stopped(), demand: demand(20) })).toEqual(["start"]);
    expect(kinds({ ...stopped({ startRefused: true }), demand: demand(20) })).toEqual(["rent"]);
  });

  it("makes way for a rental when it cannot start and fills the cap", () => {
    const full = { ...stopped({ startRefused: true }), demand: demand(20), policy: { maxInstances: 1 } };
    expect(decide(full).decisions).toMatchObject([{ kind: "destroy", cause: "expired" }]);
  });

  it("expires at the limit", () => {
    const past = { ...burstsEvery(8), policy: { maxStoppedHours: 24 } };
    expect(kinds({ ...past, ...stopped() })).toEqual([]);
    expect(decide({ ...past, ...stopped({ minutesInPhase: 1_440 }) }).decisions).toMatchObject([
      { cause: "expired" },
    ]);
  });
});

describe("replacing a poor machine", () => {
  const poor = machine(1, { dollarsPerHour: 0.9, jobsHeld: 1, minutesInPhase: 900 });
  const busy = {
    ...afterArrivals(new Array(40).fill(12)),
    demand: demand(5, { running: 1 }),
    machines: [poor],
  };
  const cheap = [offer(9, { dollarsPerHour: 0.4 })];
  const { memory } = decide({ ...busy, offers: cheap });

  it("happens only when the saving repays the start-up", () => {
    expect(kinds({ ...busy, offers: cheap })).toEqual(["rent"]);
    expect(kinds({ ...busy, offers: [offer(9, { dollarsPerHour: 0.85 })] })).toEqual([]);
    expect(kinds({ ...busy, offers: cheap, machines: [{ ...poor, minutesInPhase: 130 }] })).toEqual([]);
    expect(decide(busy).wantsOffers).toBe(true);
  });

  it("keeps the old one until the new one works, then drops whichever is dearer", () => {
    const beside = (changes) =>
      decide({
        ...busy,
        memory,
        offers: cheap,
        machines: [poor, machine(2, { dollarsPerHour: 0.4, ...changes })],
      }).decisions;
    expect(beside({ phase: "starting" })).toEqual([]);
    expect(beside({})).toMatchObject([{ kind: "destroy", machineId: 1, cause: "replaced" }]);
    expect(beside({ jobsPerHour: 15 })).toMatchObject([{ kind: "destroy", machineId: 2 }]);
  });

  it("loses no healthy machine to a cheaper offer that always fails to rent", () => {
    let last = { memory };
    for (let minute = 1; minute <= 200; minute++) {
      // The refused rental shows as starting for a moment, and is gone by the next reading.
      const machines = minute % 2 ? [poor, machine(1 + minute, { phase: "starting" })] : [poor];
      const backlog = demand(5, { running: 1 });
      const result = decide({
        nowMs: busy.nowMs + minute * MINUTE_MS,
        memory: last.memory,
        demand: backlog,
        offers: cheap,
        machines,
      });
      expect(result.decisions.filter(({ kind }) => kind !== "rent")).toEqual([]);
      last = result;
    }
  });
});

describe("a contract that ends", () => {
  it("is covered by a rental in time", () => {
    const ending = (contractMinutesLeft: number) => ({
      demand: demand(90),
      machines: [machine(1, { jobsHeld: 1, contractMinutesLeft })],
    });
    expect(kinds(ending(600))).toEqual([]);
    expect(kinds(ending(30))).toEqual(["rent"]);
  });
});

describe("deadlines and caps", () => {
  const due = (inMinutes: number) => ({
    demand: demand(200, { deadlines: [{ inMinutes, jobs: 1 }] }),
    policy: { waitTargetMinutes: 600 },
  });

  it("lets a deadline outrank cost", () => {
    expect(rented(decide(due(6_000)))).toBe(1);
    const urgent = decide(due(120));
    expect(rented(urgent)).toBeGreaterThan(5);
    expect(urgent).toMatchObject({ warnings: [], summary: expect.stringContaining("a deadline in 2 h") });
  });

  it("warns of a deadline that no rental could meet, and wastes nothing on it", () => {
    const result = decide(due(20));
    expect(result.warnings).toMatchObject([{ code: "deadline_at_risk" }]);
    expect(rented(result)).toBe(1);
  });

  it.each([
    [{ maxInstances: 3 }, "max_instances", 3],
    [{ maxDollarsPerHour: 1 }, "max_dollars_per_hour", 1],
    [{ maxStarting: 1 }, "max_starting", 1],
  ])("says when %o makes the target unreachable, and what it wanted", (policy, setting, value) => {
    const { warnings, limit, wantedMachines } = decide({ demand: demand(520), offers: [offer(1)], policy });
    expect(warnings).toEqual([
      { code: "target_unreachable", message: expect.stringMatching(/at least \d+ more/) },
    ]);
    expect(limit).toEqual({ setting, value, untilMs: null });
    expect(wantedMachines).toBeOneOf([10, 11, 12]);
  });

  it.each([0, 60, 100, 600])(
    "wants more for a hopeless backlog that has waited %i minutes",
    (oldestWaitMinutes) => {
      const hopeless = {
        machines: [1, 2, 3].map((id) => machine(id, { jobsHeld: 1 })),
        demand: demand(0, { running: 3, backlog: [{ type: null, waiting: 50_000, oldestWaitMinutes }] }),
        offers: [offer(9)],
      };
      expect(decide({ ...hopeless, policy: { maxInstances: 3 } })).toMatchObject({
        wantedMachines: 16,
        limit: { setting: "max_instances" },
      });
      expect(rented(decide(hopeless))).toBe(97);
    },
  );

  it("rents for a backlog that is all late already", () => {
    const backlog = [{ type: null, waiting: 600, oldestWaitMinutes: 600 }];
    const { memory } = decide({ demand: demand(600) });
    const result = decide({
      memory: { ...memory, request: null, queue: [{ jobs: 600, ageMinutes: 600 }] },
      machines: [machine(1, { jobsHeld: 1 })],
      demand: demand(0, { running: 1, backlog }),
    });
    expect(rented(result)).toBeOneOf([9, 10, 11]);
  });

  it("does not call a fleet enough when a job is late", () => {
    const backlog = [{ type: null, waiting: 1, oldestWaitMinutes: 130 }];
    const late = { machines: [machine(1, { jobsHeld: 1 })], demand: demand(0, { running: 1, backlog }) };
    expect(decide(late).summary).toContain("some may miss the 2 h target");
  });

  it("names no limit while none binds, nor when only a forecast would pass a cap", () => {
    expect(decide({ demand: demand(520) }).limit).toBeNull();
    const full = {
      ...afterArrivals(new Array(200).fill(100)),
      machines: [machine(1, { jobsHeld: 1 })],
      demand: demand(99, { running: 1 }),
    };
    expect(kinds(full)).toEqual(["rent"]);
    expect(decide({ ...full, policy: { maxInstances: 1 } })).toMatchObject({ warnings: [], limit: null });
    expect(decide({ ...full, policy: { maxInstances: 0 } }).limit).toMatchObject({
      setting: "max_instances",
    });
  });
});

describe("work that follows capacity", () => {
  const market = (changes: Changes) => ({
    demand: demand(0, { followsCapacity: { name: "The exchange", verb: "render", waiting: 8 } }),
    offers: [offer(9)],
    policy: { maxDollarsPerJob: 0.02 },
    ...changes,
  });
  const earner = (completedLast15m: number) => [machine(1, { jobsHeld: 1, completedLast15m })];

  it("rents only while it is enabled and a job would cost less than the limit", () => {
    expect(rented(decide(market({})))).toBe(1);
    expect(decide(market({})).summary).toMatch(/^The exchange has work.* should render for/);
    expect(kinds(market({ policy: {} }))).toEqual([]);
    expect(kinds(market({ policy: { maxDollarsPerJob: 0.005 } }))).toEqual([]);
    expect(kinds(market({ demand: demand(0) }))).toEqual([]);
  });

  it("adds one machine at a time, each after the last has paid its way", () => {
    expect(kinds(market({ machines: [machine(1, { phase: "starting" })] }))).toEqual([]);
    expect(kinds(market({ machines: [machine(1, { minutesInPhase: 5 })] }))).toEqual([]);
    expect(decide(market({ machines: earner(12) })).decisions).toMatchObject([{ kind: "rent", count: 1 }]);
  });

  it("releases a machine whose jobs cost more, and waits hours before it tries another", () => {
    const { decisions, memory } = decide(market({ machines: earner(3) }));
    expect(decisions).toMatchObject([{ kind: "destroy", machineId: 1 }]);
    expect(kinds(market({ memory, nowMs: 60 * MINUTE_MS }))).toEqual([]);
    expect(kinds(market({ memory, nowMs: 400 * MINUTE_MS }))).toEqual(["rent"]);
  });
});
