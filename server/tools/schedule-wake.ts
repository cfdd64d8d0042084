import { z } from "zod";
import { after, DAY_MS, SECOND_MS } from "@/server/core/clock";
import { authorOf } from "@/server/triggers/author";
import { isForOperator } from "@/server/triggers/for-operator";
import { addWake, pacedWakeAt } from "@/server/triggers/wakes";
import { defineTool, outsideLedger, sentence } from "./tool";

const MAX_SECONDS = (30 * DAY_MS) / SECOND_MS;

export const scheduleWake = defineTool({
  name: "schedule_wake",
  description: "Look again later, once. You will be shown the reason.",
  effect: "acts",
  input: z.object({ in_seconds: z.number().min(0).max(MAX_SECONDS), reason: sentence }),
  run: (_ctx, { in_seconds, reason }, invoker) =>
    outsideLedger(invoker, "keptMemory", async (tx) => {
      const { triggers } = invoker.run;
      const wanted = after(tx.clock.now(), in_seconds * SECOND_MS);
      const woken = triggers.some(({ kind }) => kind === "wake") && !isForOperator(triggers);
      const dueAt = woken ? await pacedWakeAt(tx, wanted, invoker.settings) : wanted;
      return `Wake ${await addWake(tx, dueAt, reason, authorOf(triggers))} is due at ${dueAt.toISOString()}.`;
    }),
});
