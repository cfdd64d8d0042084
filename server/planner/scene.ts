import type { Outlook } from "./assessment";
import { drawFutures, HORIZON_STEPS } from "./futures";
import { latePrice } from "./lateness";
import { type Batch, knownBatches, noticeMinutes } from "./work";

/** What every fleet is played against. Time is counted in steps, and capacity in jobs a step. */
export interface Scene {
  stepMinutes: number;
  targetSteps: number;
  /** One more machine from the market. */
  rental: { capacity: number; dollarsPerStep: number; setupDollars: number; startupSteps: number };
  /** The capacity of the operator's own workers, and the least and the most that may be rented. */
  capacity: { own: number; least: number; most: number };
  /**
   * The plain rule that runs the fleet after the first step. It sees work `leadSteps` before it arrives, and rents
   * when there is more than ready machines do in `readySteps` and starting ones in `startingSteps`. In each step it releases
   * `releaseShare` of the capacity that has nothing to do.
   */
  rule: { leadSteps: number; readySteps: number; startingSteps: number; releaseShare: number };
  /** The jobs that wait or are announced, in the order in which they are served. */
  known: KnownBatch[];
  futures: Future[];
  latePrice(lateJobs: number): number;
}

export interface KnownBatch {
  jobs: number;
  fromStep: number;
  dueSteps: number;
  /** The known jobs up to and including these. */
  place: number;
}

/** Running totals of jobs, at the start of each step. */
export interface Future {
  arrived: number[];
  /** Those of `arrived` that are not known yet. */
  unknown: number[];
  due: number[];
}

/** The plain rule gives a ready machine the work that it can do in this share of the wait target. */
const READY_SHARE = 0.9;
/** It gives a starting machine this many times the work that it could start in time, as bursts come bit by bit. */
const STARTING_SHARE = 1.3;
/** It counts this share of the time by which it sees announced work ahead. */
const LEAD_SHARE = 1.3;
/** It lets a machine idle for about this share of the cost of a start-up. */
const IDLE_SHARE = 0.4;
/** Moments differ little if neither brought more work than this many machines do. */
const FEW_MACHINES = 2;
/** Batches that are due within this share of a step of each other are played as one. */
const SAME_BATCH_STEPS = 0.25;

/** With `knownWorkOnly`, nothing more arrives, and the caps do not hold the plain rule back. */
export function setScene(outlook: Outlook, knownWorkOnly: boolean): Scene {
  const { policy, experience, memory, nextRental, demand } = outlook;
  const { stepMinutes } = memory.arrivals;
  const stepHours = stepMinutes / 60;
  const targetSteps = policy.waitTargetMinutes / stepMinutes;
  const startupSteps = experience.startupMinutes / stepMinutes;
  const noticeSteps = Math.round(noticeMinutes(outlook) / stepMinutes);
  const leadSteps = Math.min(
    demand.upcoming.length > 0 ? HORIZON_STEPS : noticeSteps,
    Math.round(startupSteps),
  );
  const startingSteps =
    STARTING_SHARE * Math.max(targetSteps - startupSteps, startupSteps / 2) + leadSteps * LEAD_SHARE;
  const capacity = nextRental.prospect.jobsPerHour * stepHours;
  const { setupDollars, offer } = nextRental;
  const dollarsPerStep = offer.dollarsPerHour * stepHours;
  const mostMachines = Math.min(policy.maxInstances, policy.maxDollarsPerHour / offer.dollarsPerHour);
  const known = inSteps(knownBatches(outlook), stepMinutes);
  const knownTotals = totalsOf(known);
  return {
    stepMinutes,
    targetSteps,
    rental: { capacity, dollarsPerStep, setupDollars, startupSteps },
    capacity: {
      own: demand.ownJobsPerHour * stepHours,
      least: policy.minInstances * capacity,
      most: knownWorkOnly ? Number.POSITIVE_INFINITY : mostMachines * capacity,
    },
    rule: {
      leadSteps,
      readySteps: READY_SHARE * Math.max(targetSteps, startupSteps) + leadSteps * LEAD_SHARE,
      startingSteps,
      releaseShare: Math.min(1, dollarsPerStep / (IDLE_SHARE * setupDollars)),
    },
    known,
    futures: (knownWorkOnly ? [[]] : drawFutures(memory.arrivals, capacity * FEW_MACHINES)).map((counts) =>
      withUnknown(knownTotals, counts, noticeSteps, Math.ceil(targetSteps)),
    ),
    // In a play, a rental also wastes some of its last step, which matters where start-ups are cheap.
    latePrice: latePrice(outlook, (setupDollars + dollarsPerStep) / (1 + capacity * startingSteps)),
  };
}

function inSteps(batches: readonly Batch[], stepMinutes: number): KnownBatch[] {
  const known: KnownBatch[] = [];
  let place = 0;
  for (const { jobs, fromMinutes, dueMinutes } of batches) {
    const fromStep = fromMinutes > 0 ? 1 + Math.round(fromMinutes / stepMinutes) : 0;
    if (jobs <= 0 || fromStep > HORIZON_STEPS) continue;
    const dueSteps = dueMinutes / stepMinutes;
    const last = known.at(-1);
    place += jobs;
    if (last && last.dueSteps > 0 && Math.abs(dueSteps - last.dueSteps) < SAME_BATCH_STEPS) {
      last.dueSteps += ((dueSteps - last.dueSteps) * jobs) / (last.jobs + jobs);
      last.jobs += jobs;
      last.place = place;
    } else known.push({ jobs, fromStep, dueSteps, place });
  }
  return known;
}

function totalsOf(known: readonly KnownBatch[]): Pick<Future, "arrived" | "due"> {
  const totals = { arrived: [] as number[], due: [] as number[] };
  for (let step = 0; step <= HORIZON_STEPS; step++) {
    let [arrived, due] = [0, 0];
    for (const { jobs, fromStep, dueSteps } of known) {
      if (fromStep <= step) arrived += jobs;
      if (dueSteps <= step) due += jobs;
    }
    totals.arrived.push(arrived);
    totals.due.push(due);
  }
  return totals;
}

/** Adds the jobs that will be heard of in each step. They arrive after their notice, and are due after the target. */
function withUnknown(
  known: Pick<Future, "arrived" | "due">,
  counts: readonly number[],
  noticeSteps: number,
  targetSteps: number,
): Future {
  const future: Future = { arrived: [], unknown: [], due: [] };
  let unknown = 0;
  for (let step = 0; step <= HORIZON_STEPS; step++) {
    if (step > noticeSteps) unknown += counts[step - noticeSteps - 1] ?? 0;
    future.unknown.push(unknown);
    future.arrived.push((known.arrived[step] ?? 0) + unknown);
    future.due.push(
      (known.due[step] ?? 0) + (step > targetSteps ? (future.unknown[step - targetSteps] ?? 0) : 0),
    );
  }
  return future;
}
