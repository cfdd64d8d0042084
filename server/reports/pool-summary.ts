import { z } from "zod";
import { explanationSchema } from "@/server/constraints/explanation";
import { minutesSince } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import { isInService } from "@/server/db/instance-state";
import { type Instance, InstanceState } from "@/server/db/types";
import { fleetDollarsPerHour } from "@/server/money/costs";
import type { StoredPlan } from "@/server/pools/stored-plan";
import { missedTarget } from "@/server/pools/wait-target";
import { demandSchema, demandView } from "./demand";
import { type Headline, type HeadlineInput, headline } from "./headline";
import { dueAt } from "./outlook";
import type { PoolState } from "./pool-state";
import { type RecentSpend, spendFigures } from "./recent-spend";
import { timeSchema } from "./wire";

const planSchema = z.object({
  at: timeSchema,
  summary: z.string(),
  wanted_machines: z.number().nullable(),
  advisory: z.boolean().describe("The agent is scaling, so the decisions are only advice"),
  decisions: z.array(z.string()),
  warnings: z.array(z.string()),
  refusal: z.string().nullable(),
  startup_minutes: z.number(),
  jobs_per_hour: z.number(),
  arrivals_per_hour: z.number(),
  dud_rate: z.number(),
});

/** How a pool stands. The whole fleet is described in the same terms. */
export const standingSchema = z.object({
  headline: z.object({ tone: z.enum(["good", "info", "warn", "bad", "neutral"]), text: z.string() }),
  demand: demandSchema,
  missed_target: z
    .object({ waited_minutes: z.number(), target_minutes: z.number() })
    .nullable()
    .describe("The waiting job that is furthest past its type's wait target"),
  constraint: explanationSchema
    .nullable()
    .describe(
      "What keeps it from what the work calls for. For the whole fleet, that of the highest pool that has one",
    ),
  instances: z.partialRecord(z.enum(InstanceState), z.number()).describe("Ours, counted by state"),
  dollars_per_hour: z.number(),
  max_dollars_per_hour: z.number(),
  dollars_per_job: z
    .number()
    .nullable()
    .describe("All spending over all jobs finished, in the last 7 UTC days"),
  dollars_today: z.number(),
  max_dollars_per_day: z.number().nullable(),
  plan: planSchema.nullable().describe("For the whole fleet, that of the pool `default`"),
});

export const poolSummarySchema = z.object({
  name: z.string(),
  priority: z.number(),
  deleting: z.boolean().describe("Its machines are being drained, and it goes with the last one"),
  unused: z.boolean().describe("It has no image, no machine and no queue, so the totals leave it out"),
  held_back: z.string().nullable().describe("Why the shared caps give it fewer machines than it wants"),
  ...standingSchema.shape,
});

export type Standing = z.infer<typeof standingSchema>;
export type PoolSummary = z.infer<typeof poolSummarySchema>;

/** What is read once, for all pools. */
export interface Shared {
  now: Date;
  listingFailed: boolean;
  spend: RecentSpend[];
}

const UNUSED: Headline = { tone: "neutral", text: "It is not in use, since it has no image and no queue." };

export function poolSummary(pool: PoolState, shared: Shared): PoolSummary {
  const { name, settings, instances, plan } = pool;
  const input = headlineInput(pool, shared);
  const missed = input.missedTarget;
  const constraint = plan?.constraint ?? null;
  return {
    name,
    priority: pool.priority,
    deleting: pool.deleting,
    unused: pool.unused,
    held_back: constraint?.kind === "pool_share" ? constraint.message : null,
    constraint,
    headline: pool.deleting ? farewell(instances.length) : pool.unused ? UNUSED : headline(input),
    demand: demandView(pool),
    missed_target: missed && { waited_minutes: missed.waitedMinutes, target_minutes: missed.targetMinutes },
    instances: countByState(instances),
    dollars_per_hour: input.dollarsPerHour,
    max_dollars_per_hour: settings.max_dollars_per_hour,
    ...spendFigures(shared.spend.filter((row) => row.pool === name)),
    max_dollars_per_day: settings.max_dollars_per_day,
    plan: plan && planView(plan),
  };
}

function headlineInput(pool: PoolState, { now, listingFailed }: Shared): HeadlineInput {
  const { settings, instances, status, plan } = pool;
  return {
    demand: demandView(pool),
    missedTarget: status.reading && missedTarget(status.reading, settings),
    listingFailed,
    minutesUntilDue: instances
      .flatMap((each) => dueAt(each, { settings, plan, now }) ?? [])
      .map((due) => minutesSince(now, due)),
    silentMachines: instances.filter((each) => isInService(each) && each.workerAlive === false).length,
    machines: instances.length,
    dollarsPerHour: fleetDollarsPerHour(instances),
    constraint: plan?.constraint ?? null,
  };
}

function farewell(machines: number): Headline {
  const left = counted(machines, "machine has", "machines have");
  const text = machines > 0 ? `It is being deleted, and goes once ${left} drained.` : "It has been deleted.";
  return { tone: "neutral", text };
}

export function countByState(instances: Instance[]): Standing["instances"] {
  const counts: Standing["instances"] = {};
  for (const { state } of instances) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

function planView(plan: StoredPlan): Standing["plan"] {
  return {
    at: new Date(plan.atMs).toISOString(),
    summary: plan.summary,
    wanted_machines: plan.wantedMachines,
    advisory: plan.advisory,
    decisions: [...new Set(plan.decisions.map((decision) => decision.reason))],
    warnings: plan.warnings.map((warning) => warning.message),
    refusal: plan.refusal,
    startup_minutes: plan.estimates.startupMinutes,
    jobs_per_hour: plan.estimates.jobsPerHour,
    arrivals_per_hour: plan.estimates.arrivalsPerHour,
    dud_rate: plan.estimates.dudRate,
  };
}
