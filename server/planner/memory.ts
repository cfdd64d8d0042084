import { MINUTE_MS } from "@/server/core/clock";
import { sum } from "./arithmetic";
import { noArrivals, recordArrivals, STEPS_PER_SPELL, withStep } from "./arrivals";
import { type Experience, jobsPerHourOf } from "./experience";
import { followQueue } from "./queue";
import { followSurge } from "./surge";
import type { Demand, Machine, PlannerMemory, Policy, Reading, Snapshot } from "./types";

/** The totals of jobs fade over about this long, so that old days count for less. */
const TALLY_MINUTES = 21 * 1_440;
/** The history is counted afresh only when its step is off by this factor, as each recount blurs it. */
const STEP_TOLERANCE = 1.3;

export function waitingJobs(demand: Demand): number {
  return sum(demand.backlog, (backlog) => backlog.waiting);
}

/** Adds the snapshot's reading of demand to what was remembered. */
export function remember(snapshot: Snapshot, experience: Experience): PlannerMemory {
  const { policy, demand } = snapshot;
  const step = spellMinutes({ policy, experience }) / STEPS_PER_SPELL;
  const memory = snapshot.memory ?? blankMemory(step);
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
  const fade = Math.exp(-elapsedMinutes / TALLY_MINUTES);
  const stepFits = Math.abs(Math.log(step / memory.arrivals.stepMinutes)) < Math.log(STEP_TOLERANCE);
  return {
    ...memory,
    reading,
    queue,
    surgeMinutes: followSurge(
      memory.surgeMinutes,
      { addedJobs: heardOf - completed, elapsedMinutes },
      { policy, experience },
    ),
    arrivals: recordArrivals(
      stepFits ? memory.arrivals : withStep(memory.arrivals, step),
      heardOf,
      elapsedMinutes,
    ),
    tally: {
      jobs: Math.max(0, tally.jobs * fade + heardOf),
      lateJobs: tally.lateJobs * fade + (demand.blocked ? 0 : turnedLate),
      noticeJobMinutes: tally.noticeJobMinutes * fade + reading.upcoming * elapsedMinutes,
    },
    unprofitablePauseMinutes: Math.max(0, memory.unprofitablePauseMinutes - elapsedMinutes),
  };
}

function blankMemory(stepMinutes: number): PlannerMemory {
  return {
    reading: null,
    queue: [],
    arrivals: noArrivals(stepMinutes),
    tally: { jobs: 0, lateJobs: 0, noticeJobMinutes: 0 },
    surgeMinutes: 0,
    request: null,
    replacement: null,
    lastOffer: null,
    unprofitablePauseMinutes: 0,
  };
}

/** The time that a rental is planned for. It scales the planner to suit jobs of seconds and jobs of hours. */
export function spellMinutes({ policy, experience }: { policy: Policy; experience: Experience }): number {
  return Math.max(policy.waitTargetMinutes, 2 * experience.startupMinutes);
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
  // If our machines hold more jobs than `running`, the rest is work that follows capacity and is left out. If they
  // hold fewer, the operator's own workers are busy too.
  const rented =
    held > 0
      ? sum(busy, (machine) => jobsPerHourOf(machine, experience)) * Math.min(1, demand.running / held)
      : 0;
  return rented + (demand.running > held ? demand.ownJobsPerHour : 0);
}

/**
 * Estimates the jobs finished between two readings. The queue's own count covers 15 minutes, so it is used only
 * for readings far apart. Otherwise the estimate comes from the speed of the busy machines.
 */
function completedBetween(before: Reading, now: Reading, minutes: number, last15m: number | null): number {
  if (last15m !== null && minutes >= 7.5) return (last15m * minutes) / 15;
  const modelled = (((before.busyJobsPerHour + now.busyJobsPerHour) / 2) * minutes) / 60;
  return Math.min(modelled, last15m ?? modelled);
}
