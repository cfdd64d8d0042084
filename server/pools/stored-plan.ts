import { z } from "zod";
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

/** Why the fleet's caps give a pool fewer machines than it wants. `Shortfall` explains the other fields. */
const heldBackSchema = z.object({
  message: z.string(),
  setting: z.enum(["max_instances", "max_dollars_per_hour", "max_dollars_per_day", "max_dollars_per_month"]),
  /** The top-level value of that setting. */
  value: z.number(),
  machines: z.number(),
  roomHeldBy: z.array(z.string()),
  makingRoom: z.boolean(),
});

export type HeldBack = z.infer<typeof heldBackSchema>;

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
  limit: z
    .object({
      setting: z.enum(["max_instances", "max_dollars_per_hour", "max_starting", "gather_work"]),
      value: z.union([figureSchema, z.boolean()]),
      untilMs: z.number().nullable(),
    })
    .nullish(),
  atMs: z.number(),
  /** The agent is scaling, so the decisions are only advice. */
  advisory: z.boolean(),
  /** The gate's words, when it refused one of the decisions. */
  refusal: z.string().nullable(),
  heldBack: heldBackSchema.nullish(),
});

export type StoredPlan = z.infer<typeof storedPlanSchema>;

export const planFact = definePoolFact("plan", storedPlanSchema.nullable(), null);
