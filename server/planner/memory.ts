import { MINUTE_MS } from "@/server/core/clock";
import { sum } from "./arithmetic";
import { type Arrivals, noArrivals, recordArrivals, withStep } from "./arrivals";
import { type Experience, jobsPerHourOf } from "./experience";
import { type Cohort, followQueue } from "./queue";
import { followSurge } from "./surge";
import type { Candidate, Demand, Machine, Policy, Snapshot } from "./types";

/** It holds ages and not times, so a clock that jumps back costs one reading and nothing more. */
export interface PlannerMemory {
  /** The last good reading of demand. */
  reading: Reading | null;
  queue: Cohort[];
  arrivals: Arrivals;
  /** Running totals that fade, so that old days count for less. */
  tally: { jobs: number; lateJobs: number; noticeJobMinutes: number };
  surgeMinutes: number;
  /** A machine that goes once a newer one, with an id above `newestId`, is ready. */
  replacement: { machineId: number; newestId: number } | null;
  /** A typical offer of the last search, which stands for the market once that search has expired. */
  lastOffer: Candidate | null;
  /** Counts down after a machine has failed to pay its way on proofshare. */
  proofsharePauseMinutes: number;
}

interface Reading {
  atMs: number;
  waiting: number;
  running: number;
  upcoming: number;
  busyJobsPerHour: number;
}

const STEPS_PER_TARGET = 8;
const TALLY_STEPS = 2_000;

export function waitingJobs(demand: Demand): number {
  return sum(demand.backlog, (backlog) => backlog.waiting);
}

/** Adds the snapshot's reading of demand to what was remembered. */
export function observe(snapshot: Snapshot, experience: Experience): PlannerMemory {
  const { policy, demand } = snapshot;
  const memory = { ...blankMemory(policy), ...snapshot.memory };
  if (!demand) return memory;

  const reading: Reading = {
    atMs: snapshot.nowMs,
    waiting: waitingJobs(demand),
    running: demand.running,
    upcoming: sum(demand.upcoming, (batch) => batch.jobs),
    busyJobsPerHour: busyJobsPerHour(demand, snapshot.machines, experience),
  };
  const before = memory.reading ?? { ...reading, waiting: 0, running: 0, upcoming: 0 };
  const elapsedMinutes = Math.max(0, reading.atMs - before.atMs) / MINUTE_MS;
  const completed = completedBetween(before, reading, elapsedMinutes, demand.completedLast15m);
  const started = completed + reading.running - before.running;
  const heardOf = started + reading.waiting - before.waiting + reading.upcoming - before.upcoming;

  const target = policy.waitTargetMinutes;
  const queue = followQueue(
    memory.queue,
    {
      waiting: reading.waiting,
      oldestWaitMinutes: oldestWait(demand),
      started: Math.max(0, started),
      elapsedMinutes,
    },
    target,
  );
  const turnedLate = sum(queue, ({ ageMinutes, jobs }) =>
    ageMinutes > target && ageMinutes - elapsedMinutes <= target ? jobs : 0,
  );
  const { tally } = memory;
  const fade = Math.exp(-elapsedMinutes / (TALLY_STEPS * stepMinutes(policy)));
  return {
    ...memory,
    surgeMinutes: followSurge(
      memory.surgeMinutes,
      heardOf - completed,
      elapsedMinutes,
      policy,
      experience.jobsPerHour,
    ),
    reading,
    queue,
    arrivals: recordArrivals(withStep(memory.arrivals, stepMinutes(policy)), heardOf, elapsedMinutes),
    tally: {
      jobs: Math.max(0, tally.jobs * fade + heardOf),
      lateJobs: tally.lateJobs * fade + (demand.blocked ? 0 : turnedLate),
      noticeJobMinutes: tally.noticeJobMinutes * fade + reading.upcoming * elapsedMinutes,
    },
    proofsharePauseMinutes: Math.max(0, memory.proofsharePauseMinutes - elapsedMinutes),
  };
}

function blankMemory(policy: Policy): PlannerMemory {
  return {
    reading: null,
    queue: [],
    arrivals: noArrivals(stepMinutes(policy)),
    tally: { jobs: 0, lateJobs: 0, noticeJobMinutes: 0 },
    surgeMinutes: 0,
    replacement: null,
    lastOffer: null,
    proofsharePauseMinutes: 0,
  };
}

/** The settings give the planner its sense of time, so it works alike in seconds and in hours. */
function stepMinutes(policy: Policy): number {
  return Math.max(policy.waitTargetMinutes, 2 * policy.startupMinutes) / STEPS_PER_TARGET;
}

function oldestWait({ backlog }: Demand): number | null {
  const ages = backlog.filter(({ waiting }) => waiting > 0).map((entry) => entry.oldestWaitMinutes);
  return ages.length === 0 || ages.includes(null) ? null : Math.max(...ages.map(Number));
}

function busyJobsPerHour(demand: Demand, machines: readonly Machine[], experience: Experience): number {
  const busy = machines.filter(
    ({ phase, jobsHeld }) => (phase === "ready" || phase === "draining") && jobsHeld !== 0,
  );
  const held = sum(busy, (machine) => machine.jobsHeld ?? 1);
  // What our machines hold beyond `running` is other work; what they do not hold is on the operator's provers.
  const rented =
    held > 0
      ? sum(busy, (machine) => jobsPerHourOf(machine, experience)) * Math.min(1, demand.running / held)
      : 0;
  return rented + (demand.running > held ? demand.ownJobsPerHour : 0);
}

/** Sources count completions over 15 minutes, which is too slow for a short tick and all there is for a long one. */
function completedBetween(before: Reading, now: Reading, minutes: number, last15m: number | null): number {
  if (last15m !== null && minutes >= 7.5) return (last15m * minutes) / 15;
  const modelled = (((before.busyJobsPerHour + now.busyJobsPerHour) / 2) * minutes) / 60;
  return Math.min(modelled, last15m ?? modelled);
}
