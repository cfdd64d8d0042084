import { MINUTE_MS } from "@/server/core/clock";
import type { RentalType } from "@/server/planner/bids";
import { rankOffers } from "@/server/planner/offers";
import { plan } from "@/server/planner/plan";
import type { Decision, Plan, Policy as PlannerPolicy, Snapshot } from "@/server/planner/types";
import type { Policy } from "../run";
import { DOWNLOAD_GB } from "../scenario";
import type { World } from "../world";
import { PlannerView } from "./planner-view";

export interface PlannerOptions {
  settings?: Partial<PlannerPolicy>;
  /** `cheapest` in the bids world, and `on_demand` elsewhere, unless this says otherwise. */
  rentalType?: RentalType;
  /** Odd seeds guess that machines work and start twice as fast as they do, and even seeds half as fast. */
  wrongGuesses?: boolean;
  /** Replacements for the real functions, used to measure what one feature of the planner is worth. */
  plan?: (snapshot: Snapshot) => Plan;
  rankOffers?: typeof rankOffers;
}

const MAX_STOPPED_HOURS = 24;
/** A live installation plans every 20 s, so it can search three times in one simulated minute. */
const TICKS_PER_MINUTE = 3;

/** The production planner, shown only what it would see live, and held to the same spending cap. */
export function planner(options: PlannerOptions = {}): Policy {
  return (world) => {
    const view = new PlannerView(
      world,
      options.rentalType ?? (world.scenario.world === "bids" ? "cheapest" : "on_demand"),
    );
    const policy = { ...defaultSettings(world), ...options.settings };
    if (options.wrongGuesses) {
      const hope = world.seed % 2 === 1 ? 2 : 0.5;
      policy.jobsPerHour *= hope;
      policy.startupMinutes /= hope;
    }
    let memory: Snapshot["memory"] = null;
    return () => {
      const snapshot: Snapshot = { nowMs: world.minute * MINUTE_MS, policy, memory, ...view.read() };
      const result = (options.plan ?? plan)(snapshot);
      memory = result.memory;
      if (result.wantsOffers) view.search();
      for (const decision of result.decisions) {
        if (decision.kind === "rent") rent(decision, snapshot, view, options.rankOffers ?? rankOffers);
        else carryOut(decision, view);
      }
    };
  };
}

function defaultSettings({ scenario, market }: World): PlannerPolicy {
  return {
    waitTargetMinutes: scenario.waitTargetMinutes,
    waitTargetMinutesByType: {},
    minInstances: 0,
    maxInstances: scenario.maxMachines,
    maxDollarsPerHour: Number.POSITIVE_INFINITY,
    maxDollarsPerJob: null,
    jobsPerHour: scenario.jobsPerHour,
    startupMinutes: scenario.startupMinutes,
    maxIdleMinutes: null,
    maxStarting: null,
    maxStoppedHours: market.allowsStopping ? MAX_STOPPED_HOURS : 0,
    downloadGb: DOWNLOAD_GB,
  };
}

function rent(
  { count, urgent }: { count: number; urgent?: boolean },
  snapshot: Snapshot,
  view: PlannerView,
  rank: typeof rankOffers,
): void {
  let left = count;
  for (let tick = 0; tick < TICKS_PER_MINUTE && left > 0; tick++) {
    for (const { offer } of rank(view.search(left), { ...snapshot, urgent })) {
      if (left === 0) break;
      if (view.dollarsPerHour() + offer.dollarsPerHour > snapshot.policy.maxDollarsPerHour + 1e-9) continue;
      if (view.rent(offer)) left -= 1;
    }
  }
}

function carryOut(decision: Exclude<Decision, { kind: "rent" }>, view: PlannerView): void {
  const { world } = view;
  const rental = world.fleet.find(({ id }) => id === decision.machineId);
  if (!rental) throw new Error(`The planner named machine ${decision.machineId}, which does not exist.`);
  if ("cause" in decision && decision.cause === "surplus" && world.queue.waiting > 0) {
    throw new Error("The planner released a machine as surplus while jobs waited.");
  }
  if (decision.kind === "start") view.restart(rental);
  else if (decision.kind === "stop") world.stop(rental);
  else if (decision.kind === "destroy") world.destroy(rental);
}
