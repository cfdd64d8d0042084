import { z } from "zod";
import { addNote } from "./notes";
import { defineTool, outsideLedger } from "./tool";

export const remember = defineTool({
  name: "remember",
  description: "Keep a short note for all later runs, such as a standing order from the operator.",
  effect: "acts",
  input: z.object({ text: z.string() }),
  run: (_ctx, { text }, invoker) =>
    outsideLedger(invoker, "keptMemory", async (tx) => `Kept as note ${(await addNote(tx, text)).id}.`),
});
