import type { Scenario } from "./scenario";
import { type Bill, World } from "./world";

/** Sets a policy up in a world, and returns what it does at the end of each minute. */
export type Policy = (world: World) => () => void;

export interface Outcome {
  dollars: number;
  bill: Bill;
  jobs: number;
  /** Jobs that still waited when the run was given up. */
  jobsLeft: number;
  p95WaitMinutes: number;
  rentals: number;
}

/** A run ends this long after the last arrival at the latest. Jobs that still wait count as starting then. */
const MAX_OVERRUN_MINUTES = 60 * 1_440;
/** It ends sooner if nothing has been rented by the time that the last job is this far past its target. */
const HOPELESS_MINUTES = 60;

/** Plays the trace, and goes on until the queue is empty. `watch` sees the world after each minute. */
export function run(
  scenario: Scenario,
  policy: Policy,
  seed: number,
  watch?: (world: World) => void,
): Outcome {
  const world = new World(scenario, seed);
  const act = policy(world);
  const { queue, bill } = world;
  const minutes = scenario.arrivals.length;
  const overrunMinutes = (): number =>
    world.rentals.length > 0 ? MAX_OVERRUN_MINUTES : scenario.waitTargetMinutes + HOPELESS_MINUTES;
  while (world.minute < minutes || (queue.waiting > 0 && world.minute < minutes + overrunMinutes())) {
    world.step();
    act();
    watch?.(world);
  }
  const jobsLeft = queue.waiting;
  queue.start(jobsLeft, world.minute);
  return {
    dollars: Object.values(bill).reduce((total, dollars) => total + dollars),
    bill,
    jobs: world.startedJobs,
    jobsLeft,
    p95WaitMinutes: queue.waitPercentile(0.95),
    rentals: world.rentals.length,
  };
}

/** The mean over seeds 1 to `seeds`. */
export function runSeeds(scenario: Scenario, policy: Policy, seeds: number, onRun?: () => void): Outcome {
  const outcomes = Array.from({ length: seeds }, (_, index) => {
    const outcome = run(scenario, policy, index + 1);
    onRun?.();
    return outcome;
  });
  return meanOutcome(outcomes);
}

export function meanOutcome(outcomes: readonly Outcome[]): Outcome {
  const mean = (value: (outcome: Outcome) => number): number =>
    outcomes.reduce((total, outcome) => total + value(outcome), 0) / outcomes.length;
  return {
    dollars: mean((outcome) => outcome.dollars),
    bill: {
      working: mean(({ bill }) => bill.working),
      idle: mean(({ bill }) => bill.idle),
      starting: mean(({ bill }) => bill.starting),
      downloads: mean(({ bill }) => bill.downloads),
      duds: mean(({ bill }) => bill.duds),
      stopped: mean(({ bill }) => bill.stopped),
    },
    jobs: mean((outcome) => outcome.jobs),
    jobsLeft: mean((outcome) => outcome.jobsLeft),
    p95WaitMinutes: mean((outcome) => outcome.p95WaitMinutes),
    rentals: mean((outcome) => outcome.rentals),
  };
}
