import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { inExistingPool } from "@/server/reports/scope";
import { defineTool, poolName, sentence, throughGate } from "./tool";

const instances = z.int().min(0).max(10_000).nullish();

export const setCapacity = defineTool({
  name: "set_capacity",
  description:
    "Make the planner keep at least min_instances, or at most max_instances, for up to 240 minutes. To stop renting, set max_instances to the number there are now.",
  effect: "disrupts",
  input: z.object({
    min_instances: instances,
    max_instances: instances,
    minutes: z.number().positive(),
    pool: poolName,
    reason: sentence,
  }),
  async run(ctx, { min_instances, max_instances, minutes, pool, reason }, invoker) {
    const inPool = await inExistingPool(ctx, { pool });
    const bounds = { minInstances: min_instances ?? undefined, maxInstances: max_instances ?? undefined };
    return throughGate(invoker, reason, (asker, guard) =>
      requestAction(inPool, { kind: "set_capacity", ...bounds, minutes }, asker, guard),
    );
  },
});
