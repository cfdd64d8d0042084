import { counted } from "@/server/core/format";
import { fixed } from "./policies/fixed";
import { hpa } from "./policies/hpa";
import { type PlannerOptions, planner } from "./policies/planner";
import { skypilot } from "./policies/skypilot";
import { type Outcome, type Policy, runSeeds } from "./run";
import type { PolicyName, Scenario } from "./scenario";

export interface Trial extends Outcome {
  setting: string;
  meetsTarget: boolean;
}

export interface Result {
  policy: PolicyName;
  /** The cheapest setting that meets the target; if none does, the one that comes nearest. */
  best: Trial;
  trials: Trial[];
}

export interface Comparison {
  policies: readonly PolicyName[];
  seeds: number;
  planner?: PlannerOptions;
  onProgress?: (share: number, policy: PolicyName) => void;
}

interface Entry {
  setting: string;
  policy: Policy;
}

const JOBS_PER_MACHINE = [2, 5, 10, 15, 20, 30, 40, 50, 65, 80, 100, 150, 200];
const WINDOW_MINUTES = [5, 30, 60];
const MINIMUMS = [0, 2, 4, 8, 16];
const QUEUE_THRESHOLDS = [1, 10, 50, 100, 200, 400];
const DOWN_DELAY_MINUTES = [5, 20, 60, 180];
/** For the progress bar: one run of the planner takes about as long as this many runs of a baseline. */
const PLANNER_EFFORT = 60;

/** Runs each policy on the scenario. A baseline gets its best setting, chosen in hindsight. */
export function compare(scenario: Scenario, comparison: Comparison): Result[] {
  const { seeds, onProgress } = comparison;
  const field = comparison.policies.map((name) => ({
    name,
    entries: entriesOf(name, scenario, comparison.planner),
    effort: name === "planner" ? PLANNER_EFFORT : 1,
  }));
  const total = field.reduce((sum, { entries, effort }) => sum + entries.length * effort * seeds, 0);
  let done = 0;
  return field.map(({ name, entries, effort }) => {
    const trials = entries.map(({ setting, policy }) => {
      const outcome = runSeeds(scenario, policy, seeds, () => {
        done += effort;
        onProgress?.(done / total, name);
      });
      return { ...outcome, setting, meetsTarget: outcome.p95WaitMinutes <= scenario.waitTargetMinutes };
    });
    return { policy: name, best: trials.reduce(better), trials };
  });
}

/** A baseline does not read the target, so its trials can be judged against any. */
export function bestFor(targetMinutes: number, trials: readonly Trial[]): Trial {
  return trials
    .map((trial) => ({ ...trial, meetsTarget: trial.p95WaitMinutes <= targetMinutes }))
    .reduce(better);
}

function better(a: Trial, b: Trial): Trial {
  if (a.meetsTarget !== b.meetsTarget) return a.meetsTarget ? a : b;
  const nearer = a.meetsTarget ? 0 : a.p95WaitMinutes - b.p95WaitMinutes;
  return (nearer || a.dollars - b.dollars) <= 0 ? a : b;
}

function entriesOf(name: PolicyName, scenario: Scenario, options?: PlannerOptions): Entry[] {
  const notice = scenario.world === "notice" ? [false, true] : [false];
  switch (name) {
    case "planner":
      return [{ setting: "the wait target alone", policy: planner(options) }];
    case "fixed":
      return Array.from({ length: scenario.maxMachines }, (_, index) => ({
        setting: counted(index + 1, "machine"),
        policy: fixed(index + 1),
      }));
    case "hpa":
      return (scenario.world === "bids" ? [false, true] : [false]).flatMap((bids) =>
        hpaEntries(WINDOW_MINUTES, MINIMUMS, notice, bids),
      );
    case "hpa-stock":
      return hpaEntries([5], [0], notice);
    case "skypilot":
      return skypilotEntries(notice);
  }
}

function hpaEntries(windows: number[], minimums: number[], notice: boolean[], bids = false): Entry[] {
  return combinations(JOBS_PER_MACHINE, windows, minimums, notice).map(
    ([jobsPerMachine, windowMinutes, minimum, countsNotice]) => ({
      setting: `${jobsPerMachine} jobs each, window ${windowMinutes} min, ${floor(minimum, countsNotice)}${bids ? ", bidding" : ""}`,
      policy: hpa({ jobsPerMachine, windowMinutes, minimum, countsNotice, bids }),
    }),
  );
}

function skypilotEntries(notice: boolean[]): Entry[] {
  return combinations(QUEUE_THRESHOLDS, DOWN_DELAY_MINUTES, MINIMUMS, notice).map(
    ([queueThreshold, downDelayMinutes, minimum, countsNotice]) => ({
      setting: `threshold ${queueThreshold}, delay ${downDelayMinutes} min, ${floor(minimum, countsNotice)}`,
      policy: skypilot({ queueThreshold, downDelayMinutes, minimum, countsNotice }),
    }),
  );
}

function floor(minimum: number, countsNotice: boolean): string {
  return `minimum ${minimum}${countsNotice ? ", with notice" : ""}`;
}

function combinations<A, B, C, D>(as: A[], bs: B[], cs: C[], ds: D[]): [A, B, C, D][] {
  return as.flatMap((a) => bs.flatMap((b) => cs.flatMap((c) => ds.map((d): [A, B, C, D] => [a, b, c, d]))));
}
