import { z } from "zod";
import { after, DAY_MS, SECOND_MS } from "@/server/core/clock";
import { isForOperator } from "../runs";
import { addWake } from "../wakes";
import { defineTool, outsideLedger, sentence } from "./tool";

const MAX_SECONDS = (30 * DAY_MS) / SECOND_MS;

export const scheduleWake = defineTool({
  name: "schedule_wake",
  description: "Run again later, once.",
  input: z.object({ in_seconds: z.number().min(0).max(MAX_SECONDS), reason: sentence }),
  run: (_ctx, { in_seconds, reason }, caller) =>
    outsideLedger(caller, async (tx) => {
      // A wake that leads to a wake would be a loop, so that may run no faster than the schedule.
      const woken = caller.run.triggers.some(({ kind }) => kind === "wake") && !isForOperator(caller.run);
      const seconds = Math.max(in_seconds, woken ? caller.settings.agent_interval_seconds : 0);
      const dueAt = after(tx.clock.now(), seconds * SECOND_MS);
      return `Wake ${await addWake(tx, dueAt, reason)} is due at ${dueAt.toISOString()}.`;
    }),
});
