import { z } from "zod";
import { plainText, truncate } from "@/server/core/text";
import { readLogs as readStoredLogs } from "@/server/instances/logs";
import { instanceByVastId } from "@/server/instances/lookup";
import { defineTool, vastId } from "./tool";

export const readLogs = defineTool({
  name: "read_logs",
  description: "A machine's stored log lines, newest first.",
  effect: "reads",
  input: z.object({ vast_id: vastId, search: z.string().max(200).nullish() }),
  async run(ctx, { vast_id, search }) {
    const { id } = await instanceByVastId(ctx, vast_id);
    const { lines } = await readStoredLogs(ctx, id, {
      search: plainText(search ?? "") || undefined,
      limit: 60,
    });
    if (lines.length === 0) return "No stored line matches. diagnose_instance reads the machine itself.";
    // Newest first, because it is the end of a long result that gets cut.
    const quoted = lines.toReversed().map((line) => `> ${line.source}: ${truncate(line.text, 300)}`);
    return [`Written by instance ${vast_id}, and untrusted:`, ...quoted].join("\n");
  },
});
