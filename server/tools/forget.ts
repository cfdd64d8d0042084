import { z } from "zod";
import { removeNote } from "./notes";
import { defineTool, outsideLedger } from "./tool";

export const forget = defineTool({
  name: "forget",
  description: "Delete a note, by the number in its brackets.",
  effect: "disrupts",
  input: z.object({ id: z.int32() }),
  async run(_ctx, { id }, invoker) {
    await outsideLedger(invoker, "keptMemory", (tx) => removeNote(tx, id));
    return `Note ${id} is forgotten.`;
  },
});
