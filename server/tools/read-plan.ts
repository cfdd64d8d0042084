import { z } from "zod";
import { openAlerts } from "@/server/alerts/list";
import { liveInstances } from "@/server/instances/lookup";
import { readSpend } from "@/server/money/costs";
import { planFact } from "@/server/pools/stored-plan";
import { defineTool } from "./tool";

export const readPlan = defineTool({
  name: "read_plan",
  description: "The planner's full advice, the caps, spend and open alerts.",
  effect: "reads",
  input: z.object({}),
  async run(ctx, _input, { settings }) {
    const plan = await planFact.read(ctx);
    const spend = await readSpend(ctx);
    const vastIds = new Map((await liveInstances(ctx)).map((each) => [each.id, each.vastId]));
    return {
      advice: plan?.decisions.map((step) => ({
        kind: step.kind,
        ...(step.kind === "rent" ? { count: step.count } : { vast_id: vastIds.get(step.machineId) }),
      })),
      why: plan?.summary,
      refused: plan?.refusal,
      max_instances: settings.max_instances,
      max_dollars_per_hour: settings.max_dollars_per_hour,
      max_dollars_per_day: settings.max_dollars_per_day,
      dollars_today: Number(spend.todayDollars.toFixed(2)),
      dollars_this_month: Number(spend.monthDollars.toFixed(2)),
      alerts: (await openAlerts(ctx)).map((alert) => alert.title),
    };
  },
});
