import { z } from "zod";
import { definePoolFact, figureSchema, withOldName } from "@/server/db/facts";
import type { PlannerMemory } from "@/server/planner/types";

const known = z.number().nullable();

/** The stored form of the planner's `PlannerMemory`, which explains the fields. */
const memorySchema = z.object({
  reading: z
    .object({
      atMs: z.number(),
      waiting: figureSchema,
      running: figureSchema,
      upcoming: figureSchema,
      busyJobsPerHour: figureSchema,
    })
    .nullable(),
  queue: z.array(z.object({ ageMinutes: figureSchema, jobs: figureSchema })),
  arrivals: z.object({
    stepMinutes: z.number().positive(),
    counts: z.array(figureSchema).readonly(),
    openMinutes: figureSchema,
    openJobs: figureSchema,
  }),
  tally: z.object({ jobs: figureSchema, lateJobs: figureSchema, noticeJobMinutes: figureSchema }),
  surgeMinutes: figureSchema.default(0),
  request: z
    .object({ count: figureSchema, reason: z.string(), situation: z.string() })
    .nullable()
    .default(null),
  replacement: z.object({ machineId: z.number(), newestId: z.number() }).nullable(),
  lastOffer: z
    .object({
      id: z.number(),
      hostId: known,
      gpuName: z.string().nullable(),
      gpuCount: known,
      ramGb: known,
      dollarsPerHour: z.number(),
      diskDollarsPerHour: z.number(),
      downloadDollarsPerGb: z.number(),
      downloadMbitPerSecond: known,
      reliability: known,
      contractHoursLeft: known,
    })
    .nullable(),
  unprofitablePauseMinutes: figureSchema,
});

export const plannerMemoryFact = definePoolFact<PlannerMemory | null>(
  "planner_memory",
  withOldName("proofsharePauseMinutes", "unprofitablePauseMinutes", memorySchema).nullable(),
  null,
);
