import { z } from "zod";
import { diagnoseNow } from "@/server/diagnosis/diagnose";
import { instanceByVastId } from "@/server/instances/lookup";
import { defineTool, vastId } from "./tool";

export const diagnoseInstance = defineTool({
  name: "diagnose_instance",
  description: "Examine a machine by SSH, its logs and the queue. Gives a finding.",
  input: z.object({ vast_id: vastId }),
  async run(ctx, { vast_id }, { hold }) {
    const { id } = await instanceByVastId(ctx, vast_id);
    // A diagnosis in the agent's name is a permit under rule 4, which a cancelled run must not take out.
    await hold.write(async () => {});
    const found = await diagnoseNow(ctx, id, "agent");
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
