import { z } from "zod";
import { requestAction } from "@/server/actions/gate";
import { instanceByVastId } from "@/server/instances/lookup";
import { defineTool, sentence, throughGate, vastId } from "./tool";

export const rebootInstance = defineTool({
  name: "reboot_instance",
  description: "Restart a machine, keeping its disk. Diagnose it first.",
  effect: "disrupts",
  input: z.object({ vast_id: vastId, reason: sentence }),
  async run(ctx, { vast_id, reason }, invoker) {
    const { id: instanceId } = await instanceByVastId(ctx, vast_id);
    return throughGate(invoker, reason, (asker, guard) =>
      requestAction(ctx, { kind: "reboot", instanceId }, asker, guard),
    );
  },
});
