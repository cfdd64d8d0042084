import { clamp } from "./arithmetic";
import { STEPS_PER_SPELL } from "./arrivals";
import { HORIZON_STEPS } from "./futures";
import type { Future, Scene } from "./scene";
import type { Source } from "./supply";

/** What a fleet comes to, on average over the futures. */
export interface Outcome {
  /** The bill, plus the cost of the work that is left at the end, less the worth of the machines that are. */
  dollars: number;
  lateJobs: number;
  lateDollars: number;
}

/** A machine that is left at the end is worth this share of a start-up. */
const LEFT_OVER_SHARE = 0.85;

/** A fleet as one flow of work. A machine that may never start counts for its chance of starting. */
interface Flow {
  capacity: number;
  dollarsPerStep: number;
  startingCapacity: number;
  setupDollars: number;
  /** What joins the first two in each step, or leaves them as a contract ends. */
  joins: { capacity: number[]; dollarsPerStep: number[] };
}

/** Plays a fleet through every future of the scene. */
export function play(sources: readonly Source[], scene: Scene): Outcome {
  const flow = flowOf(sources, scene);
  const share = 1 / scene.futures.length;
  const outcome: Outcome = { dollars: 0, lateJobs: 0, lateDollars: 0 };
  for (const future of scene.futures) {
    const { dollars, started, overdueJobSteps } = playOne(flow, future, scene);
    const lateJobs = countLate(started, future, scene);
    outcome.dollars += share * dollars;
    outcome.lateJobs += share * lateJobs;
    // A job counts as late again for each further spell that it waits, so that a late one is not abandoned.
    if (lateJobs + overdueJobSteps > 0)
      outcome.lateDollars +=
        share * scene.latePrice(lateJobs) * (lateJobs + overdueJobSteps / STEPS_PER_SPELL);
  }
  return outcome;
}

function flowOf(sources: readonly Source[], { stepMinutes }: Scene): Flow {
  const none = (): number[] => new Array(HORIZON_STEPS + 1).fill(0);
  const joins = { capacity: none(), dollarsPerStep: none() };
  const flow: Flow = { capacity: 0, dollarsPerStep: 0, startingCapacity: 0, setupDollars: 0, joins };
  for (const {
    jobsPerHour,
    dollarsPerHour,
    setupDollars,
    chance,
    readyInMinutes,
    endsInMinutes,
  } of sources) {
    const capacity = (chance * jobsPerHour * stepMinutes) / 60;
    const dollarsPerStep = (chance * dollarsPerHour * stepMinutes) / 60;
    const ways = readyInMinutes.length;
    flow.setupDollars += setupDollars;
    if (ways === 0) {
      flow.capacity += capacity;
      flow.dollarsPerStep += dollarsPerStep;
    } else flow.startingCapacity += capacity;
    for (const minutes of readyInMinutes)
      join(joins, minutes / stepMinutes, capacity / ways, dollarsPerStep / ways);
    join(joins, Math.max(0, endsInMinutes) / stepMinutes, -capacity, -dollarsPerStep);
  }
  return flow;
}

/** What joins part of the way through a step counts for the rest of that step, and in full from the next. */
function join(joins: Flow["joins"], atSteps: number, capacity: number, dollarsPerStep: number): void {
  if (atSteps >= HORIZON_STEPS) return;
  const first = Math.floor(atSteps);
  for (let step = first; step <= first + 1; step++) {
    const share = 1 - Math.abs(atSteps - step);
    joins.capacity[step] = (joins.capacity[step] ?? 0) + share * capacity;
    joins.dollarsPerStep[step] = (joins.dollarsPerStep[step] ?? 0) + share * dollarsPerStep;
  }
}

/** `started` is the running total of jobs started, at the start of each step. */
function playOne(
  flow: Flow,
  { arrived, due }: Future,
  { rental, rule, capacity: { own, least, most } }: Scene,
): { dollars: number; started: number[]; overdueJobSteps: number } {
  const joins = { capacity: flow.joins.capacity.slice(), dollarsPerStep: flow.joins.dollarsPerStep.slice() };
  let { capacity, dollarsPerStep, startingCapacity, setupDollars: dollars } = flow;
  const started = [0];
  let [jobs, paidJobs, overdueJobSteps] = [0, 0, 0];
  for (let step = 0; step < HORIZON_STEPS; step++) {
    const inSight = (arrived[Math.min(HORIZON_STEPS, step + rule.leadSteps)] ?? 0) - jobs;
    const excess = inSight - (capacity + own) * rule.readySteps - startingCapacity * rule.startingSteps;
    if (step > 0 && excess > 0) {
      const wanted = Math.max(1, excess / (1 + rental.capacity * rule.startingSteps));
      const count = clamp((most - capacity - startingCapacity) / rental.capacity, 0, wanted);
      dollars += count * rental.setupDollars;
      startingCapacity += count * rental.capacity;
      join(joins, step + rental.startupSteps, count * rental.capacity, count * rental.dollarsPerStep);
    }

    const joined = Math.max(0, joins.capacity[step] ?? 0);
    startingCapacity -= joined;
    capacity = Math.max(0, capacity + (joins.capacity[step] ?? 0));
    dollarsPerStep = Math.max(0, dollarsPerStep + (joins.dollarsPerStep[step] ?? 0));
    // A machine starts its first job the moment that it is ready, which matters when jobs are long.
    const waiting = (arrived[step + 1] ?? 0) - jobs;
    const firstJobs = Math.min(waiting, joined / rental.capacity);
    const work = Math.min(waiting - firstJobs, capacity + own);
    jobs += firstJobs + work;
    paidJobs += work;
    dollars += dollarsPerStep;
    started.push(jobs);
    overdueJobSteps += Math.max(0, (due[step + 1] ?? 0) - jobs);

    const announced = (arrived[Math.min(HORIZON_STEPS, step + 1 + rule.leadSteps)] ?? 0) - jobs;
    const spare = Math.min(capacity + own - Math.max(work, announced / rule.readySteps), capacity - least);
    if (spare > 0) {
      dollarsPerStep *= 1 - (rule.releaseShare * spare) / capacity;
      capacity -= rule.releaseShare * spare;
    }
  }
  const workLeft = (((arrived[HORIZON_STEPS] ?? 0) - paidJobs) * rental.dollarsPerStep) / rental.capacity;
  // Were a machine worth more than its rent for the whole play, it would be kept for ever with nothing to do.
  const machinesLeft = Math.min(
    ((capacity + startingCapacity) * LEFT_OVER_SHARE * rental.setupDollars) / rental.capacity,
    HORIZON_STEPS * (dollarsPerStep + (startingCapacity * rental.dollarsPerStep) / rental.capacity),
  );
  return { dollars: dollars + workLeft - machinesLeft, started, overdueJobSteps };
}

/** The jobs that will turn late, served first in, first out. Those that are late already are past saving. */
function countLate(started: readonly number[], { arrived, unknown }: Future, scene: Scene): number {
  const startedBy = (steps: number): number => {
    const step = Math.floor(steps);
    const before = started[step] ?? 0;
    return before + ((started[step + 1] ?? 0) - before) * (steps - step);
  };
  let late = 0;
  for (const { jobs, fromStep, dueSteps, place } of scene.known) {
    if (dueSteps <= 0 || dueSteps >= HORIZON_STEPS) continue;
    late += clamp(place + (unknown[Math.max(0, fromStep - 1)] ?? 0) - startedBy(dueSteps), 0, jobs);
  }
  for (let step = 0; step + 0.5 + scene.targetSteps < HORIZON_STEPS; step++) {
    const jobs = (unknown[step + 1] ?? 0) - (unknown[step] ?? 0);
    late += clamp((arrived[step + 1] ?? 0) - startedBy(step + 0.5 + scene.targetSteps), 0, jobs);
  }
  return late;
}
