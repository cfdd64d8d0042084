import { rankOffers } from "@/server/planner/offers";
import { plan } from "@/server/planner/plan";
import type { Plan, PlannerMemory, Snapshot } from "@/server/planner/types";
import type { PlannerOptions } from "@/sim/benchmark/policies/planner";
import type { WorldName } from "@/sim/benchmark/scenario";

function forgetting(forget: (memory: PlannerMemory) => Partial<PlannerMemory>): PlannerOptions {
  return {
    plan: ({ memory, ...snapshot }) =>
      plan({ ...snapshot, memory: memory && { ...memory, ...forget(memory) } }),
  };
}

function withoutReplacing(snapshot: Snapshot): Plan {
  const result = plan(snapshot);
  if (!result.memory.replacement) return result;
  const decisions = result.decisions.filter(({ kind }) => kind !== "rent");
  return { ...result, decisions, memory: { ...result.memory, replacement: null } };
}

const NOTHING: [] = [];

/** The planner has no switches. A feature is turned off by a setting, or by hiding what it works from. */
export const ABLATIONS: Partial<Record<WorldName, Record<string, PlannerOptions>>> = {
  blind: {
    "keeping idle machines": { settings: { maxIdleMinutes: 0 } },
    "the count of late jobs": forgetting(({ tally }) => ({ tally: { ...tally, lateJobs: 0 } })),
    "the past of the queue": forgetting(({ arrivals }) => ({ arrivals: { ...arrivals, counts: NOTHING } })),
  },
  notice: {
    "upcoming jobs": {
      plan: ({ demand, ...snapshot }) => plan({ ...snapshot, demand: demand && { ...demand, upcoming: [] } }),
    },
  },
  market: {
    "ranking by cost per job": {
      rankOffers: (offers, fleet) =>
        rankOffers(offers, fleet).sort((a, b) => a.offer.dollarsPerHour - b.offer.dollarsPerHour),
    },
    "the history of rentals": {
      plan: (snapshot) => plan({ ...snapshot, history: NOTHING }),
      rankOffers: (offers, fleet) => rankOffers(offers, { ...fleet, history: NOTHING }),
    },
    stopping: { settings: { maxStoppedHours: 0 } },
    replacing: { plan: withoutReplacing },
  },
};
