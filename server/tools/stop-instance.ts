import { z } from "zod";
import { giveUp } from "@/server/actions/give-up";
import { instanceByVastId } from "@/server/instances/lookup";
import { defineTool, sentence, throughGate, vastId } from "./tool";

export const stopInstance = defineTool({
  name: "stop_instance",
  description: "Stop renting one machine. Diagnose it first.",
  effect: "disrupts",
  input: z.object({ vast_id: vastId, reason: sentence }),
  async run(ctx, { vast_id, reason }, invoker) {
    const { id } = await instanceByVastId(ctx, vast_id);
    return throughGate(invoker, reason, (asker, guard) => giveUp(ctx, id, asker, guard));
  },
});
