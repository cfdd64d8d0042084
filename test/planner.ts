import { MINUTE_MS } from "@/server/core/clock";
import { plan } from "@/server/planner/plan";
import type { Candidate, Demand, Machine, PastRental, Plan, Policy, Snapshot } from "@/server/planner/types";

export const POLICY: Policy = {
  waitTargetMinutes: 120,
  waitTargetMinutesByType: {},
  minInstances: 0,
  maxInstances: 100,
  maxDollarsPerHour: 1_000,
  maxDollarsPerJob: null,
  jobsPerHour: 50,
  startupMinutes: 50,
  maxIdleMinutes: null,
  maxStarting: null,
  maxStoppedHours: 0,
  downloadGb: 100,
};

const HARDWARE = { gpuName: "RTX 4090", gpuCount: 1, ramGb: 256 };

/** Makes a machine that is ready and idle. */
export function machine(id: number, changes: Partial<Machine> = {}): Machine {
  return {
    ...HARDWARE,
    id,
    hostId: id,
    phase: "ready",
    minutesInPhase: 60,
    restarting: false,
    dollarsPerHour: 0.5,
    diskDollarsPerHour: 0.05,
    jobsPerHour: 50,
    jobsHeld: 0,
    idleMinutes: 0,
    completedLast15m: null,
    contractMinutesLeft: null,
    held: false,
    ...changes,
  };
}

export function offer(id: number, changes: Partial<Candidate> = {}): Candidate {
  return {
    ...HARDWARE,
    id,
    hostId: id,
    dollarsPerHour: 0.5,
    diskDollarsPerHour: 0.05,
    downloadDollarsPerGb: 0.005,
    downloadMbitPerSecond: null,
    reliability: null,
    contractHoursLeft: null,
    ...changes,
  };
}

export function rental(hostId: number, changes: Partial<PastRental> = {}): PastRental {
  return { ...HARDWARE, hostId, startupMinutes: 50, jobsPerHour: 50, failed: false, ...changes };
}

export function demand(waiting: number, changes: Partial<Demand> = {}): Demand {
  return {
    backlog: [{ type: null, waiting, oldestWaitMinutes: waiting > 0 ? 0 : null }],
    running: 0,
    completedLast15m: null,
    upcoming: [],
    deadlines: [],
    ownJobsPerHour: 0,
    blocked: false,
    followsCapacity: null,
    ...changes,
  };
}

export type Changes = Partial<Omit<Snapshot, "policy">> & { policy?: Partial<Policy> };

export function snapshot({ policy, ...changes }: Changes = {}): Snapshot {
  const blank = { nowMs: 0, demand: demand(0), machines: [], offers: [], history: [], memory: null };
  return { ...blank, ...changes, policy: { ...POLICY, ...policy } };
}

/** Returns the time and the planner's memory after these arrivals, one count for each quarter of an hour. */
export function afterArrivals(counts: number[]): Pick<Snapshot, "nowMs" | "memory"> {
  let { memory } = plan(snapshot());
  let nowMs = 0;
  for (const jobs of counts) {
    nowMs += 15 * MINUTE_MS;
    ({ memory } = plan(snapshot({ nowMs, memory, demand: demand(0, { completedLast15m: jobs }) })));
  }
  return { nowMs, memory };
}

export function rented({ decisions }: Plan): number {
  return decisions.reduce((count, decision) => count + (decision.kind === "rent" ? decision.count : 0), 0);
}
