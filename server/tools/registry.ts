import { z } from "zod";
import type { ToolDefinition } from "@/server/llm/types";
import { diagnoseInstance } from "./diagnose-instance";
import { forget } from "./forget";
import { launchInstance } from "./launch-instance";
import { readDemand } from "./read-demand";
import { readFleet } from "./read-fleet";
import { readLedger } from "./read-ledger";
import { readLogs } from "./read-logs";
import { readOffers } from "./read-offers";
import { readPlan } from "./read-plan";
import { rebootInstance } from "./reboot-instance";
import { remember } from "./remember";
import { scheduleWake } from "./schedule-wake";
import { sendAlert } from "./send-alert";
import { setCapacity } from "./set-capacity";
import { stopInstance } from "./stop-instance";
import type { Tool } from "./tool";

export const TOOLS: readonly Tool[] = [
  readFleet,
  readDemand,
  readPlan,
  readOffers,
  readLogs,
  readLedger,
  diagnoseInstance,
  launchInstance,
  stopInstance,
  rebootInstance,
  setCapacity,
  sendAlert,
  scheduleWake,
  remember,
  forget,
];

/**
 * These schema keywords are left out to save tokens. A call that breaks a bound gets an error that says so.
 */
const UNSAID = ["anyOf", "minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength"];

export const TOOL_DEFINITIONS: ToolDefinition[] = TOOLS.map(({ name, description, input }) => {
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema }) => {
      // Some chat templates need each parameter to have one plain type. A call may still give null for none.
      const [type] = jsonSchema.anyOf ?? [];
      Object.assign(jsonSchema, type);
      for (const keyword of UNSAID) delete jsonSchema[keyword];
    },
  });
  return { name, description, parameters };
});
