import { z } from "zod";
import { explanationSchema } from "@/server/constraints/explanation";
import { definePoolFact, figureSchema } from "@/server/db/facts";

const reason = z.string();

const decisionSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("rent"), count: figureSchema, reason, urgent: z.boolean().optional() }),
  z.object({ kind: z.enum(["start", "undrain"]), machineId: z.number(), reason }),
  z.object({
    kind: z.enum(["stop", "destroy"]),
    machineId: z.number(),
    cause: z.enum(["surplus", "cap", "expired", "replaced", "priority"]),
    reason,
  }),
]);

/** The latest plan, for the console and the agent. The planner's `Plan` explains its fields. */
const storedPlanSchema = z.object({
  decisions: z.array(decisionSchema),
  wantedMachines: z.number().nullable(),
  summary: z.string(),
  warnings: z.array(
    z.object({ code: z.enum(["target_unreachable", "deadline_at_risk"]), message: z.string() }),
  ),
  estimates: z.object({
    startupMinutes: figureSchema,
    jobsPerHour: figureSchema,
    dudRate: figureSchema,
    arrivalsPerHour: figureSchema,
  }),
  atMs: z.number(),
  /** The agent is scaling, so the decisions are only advice. */
  advisory: z.boolean(),
  /** The gate's words, when it refused one of the decisions. */
  refusal: z.string().nullable(),
  /** What binds. The first release stored none. */
  constraint: explanationSchema.nullish(),
});

export type StoredPlan = z.infer<typeof storedPlanSchema>;

export const planFact = definePoolFact("plan", storedPlanSchema.nullable(), null);
