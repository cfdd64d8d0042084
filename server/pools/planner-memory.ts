import { z } from "zod";
import { defineFact, type Fact, figureSchema } from "@/server/db/facts";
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
  surgeMinutes: figureSchema,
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
  proofsharePauseMinutes: figureSchema,
});

const storedFact = defineFact("planner_memory", memorySchema.nullable(), null);

/** The pause is stored under the name that it had in the first release. */
export const plannerMemoryFact: Fact<PlannerMemory | null> = {
  async read(core) {
    const stored = await storedFact.read(core);
    if (!stored) return null;
    const { proofsharePauseMinutes, ...rest } = stored;
    return { ...rest, unprofitablePauseMinutes: proofsharePauseMinutes };
  },
  write(core, memory) {
    if (!memory) return storedFact.write(core, null);
    const { unprofitablePauseMinutes, ...rest } = memory;
    return storedFact.write(core, { ...rest, proofsharePauseMinutes: unprofitablePauseMinutes });
  },
};
