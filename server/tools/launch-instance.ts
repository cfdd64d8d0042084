import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { defineTool, sentence, throughGate } from "./tool";

export const launchInstance = defineTool({
  name: "launch_instance",
  description: "Rent machines from the best offers.",
  effect: "acts",
  input: z.object({ count: z.int().min(1).max(10_000), reason: sentence }),
  run: (ctx, { count, reason }, invoker) =>
    throughGate(invoker, reason, (asker, guard) => requestAction(ctx, { kind: "rent", count }, asker, guard)),
});
