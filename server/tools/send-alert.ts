import { createHash } from "node:crypto";
import { z } from "zod";
import { raiseAlert } from "@/server/alerts/raise";
import { configuredChannels } from "@/server/alerts/send";
import { after, HOUR_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { defineTool, outsideLedger } from "./tool";

/** A model that has gone wrong must not bury the alerts that matter. */
const MAX_ALERTS_PER_HOUR = 6;

const SEVERITIES = ["info", "warning", "critical"] as const;

export const sendAlert = defineTool({
  name: "send_alert",
  description: "Tell the operator. info is only shown, warning notifies them, critical wakes them.",
  effect: "acts",
  input: z.object({ severity: z.enum(SEVERITIES), text: z.string().trim().min(1) }),
  run: (_ctx, { severity, text }, invoker) =>
    outsideLedger(invoker, "sentAlert", async (tx) => {
      const raisedAt = { gt: after(tx.clock.now(), -HOUR_MS) };
      if ((await tx.db.alert.count({ where: { kind: "agent_message", raisedAt } })) >= MAX_ALERTS_PER_HOUR) {
        throw new Problem(429, "too_many_alerts", `You have sent ${MAX_ALERTS_PER_HOUR} alerts in an hour.`);
      }
      const key = `agent_message:${createHash("sha256").update(text).digest("hex").slice(0, 16)}`;
      const open = await tx.db.alert.findUnique({ where: { openKey: key } });
      if (open && SEVERITIES.indexOf(open.severity) >= SEVERITIES.indexOf(severity)) {
        throw new Problem(409, "already_open", "Nothing was sent: the operator already has this alert.");
      }
      await raiseAlert(tx, { key, kind: "agent_message", severity, title: "The agent says", detail: text });
      const pages = severity !== "info" && configuredChannels(tx).length > 0;
      return pages ? "Sent." : "Sent to the console only. It pages nobody.";
    }),
});
