import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { inExistingPool } from "@/server/reports/scope";
import { defineTool, poolName, sentence, throughGate } from "./tool";

export const launchInstance = defineTool({
  name: "launch_instance",
  description: "Rent count more machines.",
  effect: "acts",
  input: z.object({ count: z.int().min(1).max(10_000), pool: poolName, reason: sentence }),
  async run(ctx, { count, pool, reason }, invoker) {
    const inPool = await inExistingPool(ctx, { pool });
    return throughGate(invoker, reason, (asker, guard) =>
      requestAction(inPool, { kind: "rent", count }, asker, guard),
    );
  },
});
