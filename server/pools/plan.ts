import { defineFact, type Fact } from "@/server/db/facts";
import type { Plan, PlannerMemory } from "@/server/planner/types";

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

/** The pause is stored under the name that it had in the first release. */
type StoredMemory = Omit<PlannerMemory, "unprofitablePauseMinutes"> & { proofsharePauseMinutes: number };

const storedMemoryFact = defineFact<StoredMemory | null>("planner_memory", null);

export const plannerMemoryFact: Fact<PlannerMemory | null> = {
  async read(core) {
    const stored = await storedMemoryFact.read(core);
    if (!stored) return null;
    const { proofsharePauseMinutes, ...rest } = stored;
    return { ...rest, unprofitablePauseMinutes: proofsharePauseMinutes };
  },
  write(core, memory) {
    if (!memory) return storedMemoryFact.write(core, null);
    const { unprofitablePauseMinutes, ...rest } = memory;
    return storedMemoryFact.write(core, { ...rest, proofsharePauseMinutes: unprofitablePauseMinutes });
  },
};
