import { defineFact } from "@/server/db/facts";
import type { PlannerMemory } from "@/server/planner/memory";
import type { Plan } from "@/server/planner/types";

/** The latest plan, for the console and the agent. */
export interface StoredPlan
  extends Pick<Plan, "decisions" | "wantedMachines" | "summary" | "warnings" | "estimates"> {
  atMs: number;
  /** The agent is scaling, so the decisions are only advice. */
  advisory: boolean;
  /** The gate's words, when it refused one of the decisions. */
  refusal: string | null;
}

export const planFact = defineFact<StoredPlan | null>("plan", null);

export const plannerMemoryFact = defineFact<PlannerMemory | null>("planner_memory", null);
