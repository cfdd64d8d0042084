import { z } from "zod";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { type Core, inPool } from "@/server/db/core";
import { actionSchema, listActions } from "@/server/reports/actions";
import { rolloutReport, rolloutSchema } from "@/server/reports/rollout";
import { readSettings } from "@/server/settings/read";
import { SETTINGS } from "@/server/settings/schema";
import { cautions } from "./cautions";
import { checkupFact, checkupSchema } from "./run";
import { latestTrial, trialSchema } from "./trial";

const OBSERVATIONS_SHOWN = 5;

export const progressSchema = z.object({
  checkup: checkupSchema.nullable().describe("The latest run of the checks"),
  autonomy: SETTINGS.autonomy.schema,
  observed: z.array(actionSchema).describe("The latest actions that `observe` recorded and did not take"),
  trial: trialSchema.nullable(),
  cautions: z.array(z.string()).describe("What the checks and trials of all pools leave in doubt"),
  caps: z.object({
    max_instances: z.number(),
    max_dollars_per_hour: z.number(),
    max_dollars_per_day: z.number().nullable(),
    max_dollars_per_month: z.number().nullable(),
  }),
  rollout: rolloutSchema,
});

export type Progress = z.infer<typeof progressSchema>;

/** Reports which steps of going live are done. It calls no outside service. */
export async function readProgress(core: Core): Promise<Progress> {
  // Autonomy is granted to all pools at once, so the caps to show beside it are the fleet's.
  const { autonomy, max_instances, max_dollars_per_hour, max_dollars_per_day, max_dollars_per_month } =
    await readSettings(inPool(core, DEFAULT_POOL));
  return {
    checkup: await checkupFact.read(core),
    autonomy,
    observed: (await listActions(core, { status: "observed", limit: OBSERVATIONS_SHOWN })).actions,
    trial: await latestTrial(core),
    cautions: await cautions(core),
    caps: { max_instances, max_dollars_per_hour, max_dollars_per_day, max_dollars_per_month },
    rollout: await rolloutReport(core),
  };
}
