import { z } from "zod";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { instanceByVastId } from "@/server/instances/lookup";
import { defineTool, vastId } from "./tool";

export const diagnoseInstance = defineTool({
  name: "diagnose_instance",
  description: "Find out whether a machine works, and why not.",
  effect: "acts",
  input: z.object({ vast_id: vastId }),
  async run(ctx, { vast_id }, { actor, hold }) {
    const { id } = await instanceByVastId(ctx, vast_id);
    // Check the lease first. A diagnosis lets the agent stop a machine, so a cancelled run must not ask for
    // one.
    await hold.write(async () => {});
    const found = await diagnoseNow(ctx, id, actor);
    return {
      vast_id,
      finding: found.finding,
      cause: found.cause,
      summary: found.summary,
      reboot_helps: found.rebootHelps,
      may_be_shared: found.shared,
      reachable: found.reachable,
      explanation: found.explanation,
      untrusted_evidence: found.lines,
    };
  },
});
