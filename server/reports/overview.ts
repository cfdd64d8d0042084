import { z } from "zod";
import { after, DAY_MS, minutesSince, utcDay } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { isInService, ours } from "@/server/db/instance-state";
import { type Instance, InstanceState, type Prisma, Severity } from "@/server/db/types";
import { readDemand } from "@/server/demand/status";
import { isListingFresh, listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { fleetDollarsPerHour, readSpend } from "@/server/money/costs";
import { creditFact } from "@/server/money/credit";
import { runwayOf } from "@/server/money/runway";
import type { StoredPlan } from "@/server/pools/stored-plan";
import { missedTarget } from "@/server/pools/wait-target";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { actionSchema, actionView, stillWaiting } from "./actions";
import { demandSchema, demandView } from "./demand";
import { dueAt, readOutlook } from "./fleet";
import { headline } from "./headline";
import { keptDisks, needSchema, needsOf } from "./needs";
import { ratio, timeSchema } from "./wire";

const COST_PER_JOB_DAYS = 7;
const MAX_ALERTS = 20;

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

export const overviewSchema = z.object({
  headline: z.object({ tone: z.enum(["good", "info", "warn", "bad", "neutral"]), text: z.string() }),
  autonomy: z.enum(["observe", "approve", "auto"]),
  paused: z.boolean(),
  demand: demandSchema,
  missed_target: z
    .object({ waited_minutes: z.number(), target_minutes: z.number() })
    .nullable()
    .describe("The waiting job that is furthest past its type's wait target"),
  instances: z.partialRecord(z.enum(InstanceState), z.number()).describe("Ours, counted by state"),
  unmanaged_instances: z.number(),
  dollars_per_hour: z.number(),
  max_dollars_per_hour: z.number(),
  dollars_per_job: z
    .number()
    .nullable()
    .describe("All spending over all jobs finished, in the last 7 UTC days"),
  dollars_today: z.number(),
  max_dollars_per_day: z.number().nullable(),
  credit_dollars: z.number().nullable(),
  credit_hours: z.number().nullable().describe("At the present rate, unmanaged instances included"),
  credit_low: z.boolean(),
  needs: z.array(needSchema).describe("All that needs the operator, the gravest first"),
  approvals: z.array(actionSchema),
  alerts: z
    .array(
      z.object({
        id: z.number(),
        severity: z.enum(Severity),
        title: z.string(),
        detail: z.string(),
        path: z.string().nullable(),
        raised_at: timeSchema,
      }),
    )
    .describe("Open, graver than `info` and not acknowledged; the gravest first"),
  plan: planSchema.nullable(),
});

export type Overview = z.infer<typeof overviewSchema>;

/**
 * Matches the alerts that need the operator. Approval alerts are left out, as approvals have their own list.
 */
export const NEEDS_OPERATOR: Prisma.AlertWhereInput = {
  clearedAt: null,
  acknowledgedAt: null,
  severity: { not: "info" },
  kind: { not: "approval_waiting" },
};

/** Returns why vast.ai's instance list cannot be trusted. Null if it can, or before the first tick. */
export async function listingError(
  core: Core,
  settings: Pick<Settings, "tick_seconds">,
): Promise<string | null> {
  const listing = await listingFact.read(core);
  if (listing.error !== null || listing.observedAtMs === null) return listing.error;
  return isListingFresh(listing, settings, core.clock.now()) ? null : "It has not been read lately.";
}

async function recentDollarsPerJob(core: Core): Promise<number | null> {
  const firstDay = utcDay(after(core.clock.now(), (1 - COST_PER_JOB_DAYS) * DAY_MS));
  const [total] = await core.db.$queryRaw<{ dollars: number | null; jobs: number | null }[]>`
    SELECT sum(working + idle + starting + stopped + downloads) AS dollars, sum(jobs) AS jobs
    FROM "Spend" WHERE day >= ${firstDay}`;
  return total?.jobs && total.jobs >= 1 ? ratio(total.dollars ?? 0, total.jobs) : null;
}

type Money = Pick<Overview, Extract<keyof Overview, `${string}dollars${string}` | `credit_${string}`>>;

async function money(
  core: Core,
  instances: Instance[],
  settings: Pick<Settings, "max_dollars_per_hour" | "max_dollars_per_day" | "low_credit_hours">,
): Promise<Money> {
  const credit = (await creditFact.read(core)).dollars;
  const runway = runwayOf(credit, instances, settings);
  return {
    dollars_per_hour: fleetDollarsPerHour(instances),
    max_dollars_per_hour: settings.max_dollars_per_hour,
    dollars_per_job: await recentDollarsPerJob(core),
    dollars_today: (await readSpend(core)).todayDollars,
    max_dollars_per_day: settings.max_dollars_per_day,
    credit_dollars: credit,
    credit_hours: runway.hours,
    credit_low: runway.isLow,
  };
}

async function alertsForOperator({ db }: Core): Promise<Overview["alerts"]> {
  const orderBy = [{ severity: "desc" as const }, { id: "desc" as const }];
  const rows = await db.alert.findMany({ where: NEEDS_OPERATOR, orderBy, take: MAX_ALERTS });
  return rows.map(({ id, severity, title, detail, path, raisedAt }) => ({
    id,
    severity,
    title,
    detail,
    path,
    raised_at: raisedAt.toISOString(),
  }));
}

function planView(plan: StoredPlan): Overview["plan"] {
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

function countByState(instances: Instance[]): Overview["instances"] {
  const counts: Overview["instances"] = {};
  for (const { state } of instances) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** Is work being served, what does it cost, and does anything need the operator? */
export async function overviewReport(core: Core): Promise<Overview> {
  const outlook = await readOutlook(core);
  const { plan, now } = outlook;
  const settings = await readSettings(core);
  const all = await liveInstances(core);
  const fleet = ours(all);
  const instances = countByState(fleet);
  const status = await readDemand(core, settings);
  const demand = demandView(status, instances.running ?? 0, settings);
  const missed = status.reading && missedTarget(status.reading, settings);
  const waiting = await core.db.action.findMany({ where: stillWaiting(now), orderBy: { id: "asc" } });
  const approvals = waiting.map(actionView);
  const alerts = await alertsForOperator(core);
  const unmanagedInstances = all.length - fleet.length;
  const figures = await money(core, all, settings);
  return {
    headline: headline({
      demand,
      missedTarget: missed,
      settings,
      listingFailed: (await listingError(core, settings)) !== null,
      minutesUntilDue: fleet
        .flatMap((each) => dueAt(each, outlook) ?? [])
        .map((due) => minutesSince(now, due)),
      silentMachines: fleet.filter((each) => isInService(each) && each.workerAlive === false).length,
      machines: fleet.length,
      dollarsPerHour: figures.dollars_per_hour,
      rentAwaitsApproval: approvals.some((action) => action.kind === "rent"),
    }),
    autonomy: settings.autonomy,
    paused: settings.paused,
    demand,
    missed_target: missed && { waited_minutes: missed.waitedMinutes, target_minutes: missed.targetMinutes },
    instances,
    unmanaged_instances: unmanagedInstances,
    ...figures,
    needs: needsOf({
      alerts,
      approvals,
      hasWorkerImage: settings.worker_image !== null,
      unmanagedInstances,
      disks: keptDisks(fleet, settings, now),
    }),
    approvals,
    alerts,
    plan: plan && planView(plan),
  };
}
