import { z } from "zod";
import { openAlerts } from "@/server/alerts/list";
import { inFull } from "@/server/constraints/explanation";
import { liveInstances } from "@/server/instances/lookup";
import { readSpending } from "@/server/money/costs";
import type { StoredPlan } from "@/server/pools/stored-plan";
import { readPoolStates } from "@/server/reports/pool-state";
import { narrowed } from "@/server/reports/scope";
import { defineTool, poolName } from "./tool";

export const readPlan = defineTool({
  name: "read_plan",
  description: "The planner's advice, the limits, the money spent and open alerts.",
  effect: "reads",
  input: z.object({ pool: poolName }),
  async run(fleet, input) {
    const ctx = await narrowed(fleet, input);
    const instances = await liveInstances(ctx);
    const pools = await readPoolStates(ctx, instances);
    const [{ settings, plan }] = pools;
    const isSeveral = pools.length > 1;
    const spending = await readSpending(ctx);
    const spend = input.pool ? spending.of(input.pool) : spending.fleet;
    const vastIds = new Map(instances.map((each) => [each.id, each.vastId]));
    return {
      advice:
        plan === null && !isSeveral
          ? undefined
          : pools.flatMap(({ name, plan }) =>
              (plan?.decisions ?? []).map((step) => ({
                kind: step.kind,
                ...(step.kind === "rent" ? { count: step.count } : { vast_id: vastIds.get(step.machineId) }),
                ...(isSeveral && { pool: name }),
              })),
            ),
      ...(!isSeveral && reasonsOf(plan)),
      max_instances: settings.max_instances,
      max_dollars_per_hour: settings.max_dollars_per_hour,
      max_dollars_per_day: settings.max_dollars_per_day,
      dollars_today: Number(spend.todayDollars.toFixed(2)),
      dollars_this_month: Number(spend.monthDollars.toFixed(2)),
      alerts: (await openAlerts(ctx)).map((alert) => alert.title),
      // These come last, because it is the end of a long result that gets cut.
      ...(isSeveral && { pools: Object.fromEntries(pools.map((pool) => [pool.name, reasonsOf(pool.plan)])) }),
    };
  },
});

function reasonsOf(plan: StoredPlan | null): object {
  const heldBack = plan?.constraint ? inFull(plan.constraint) : undefined;
  const refused = plan?.refusal === heldBack ? undefined : plan?.refusal;
  return { held_back: heldBack, why: plan?.summary, refused };
}
