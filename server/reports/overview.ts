import { z } from "zod";
import { alertsInView } from "@/server/alerts/list";
import type { Core } from "@/server/db/core";
import { ours } from "@/server/db/instance-state";
import { type Instance, type Prisma, Severity } from "@/server/db/types";
import { isListingFresh, listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { creditFact } from "@/server/money/credit";
import { runwayOf } from "@/server/money/runway";
import type { Settings } from "@/server/settings/schema";
import { actionSchema, actionView, stillWaiting } from "./actions";
import { demandAcross } from "./demand";
import { fleetHeadline } from "./headline";
import { keptDisks, needSchema, needsOf } from "./needs";
import { type PoolStates, readPoolStates, servingPools } from "./pool-state";
import {
  countByState,
  poolSummary,
  poolSummarySchema,
  type Shared,
  type Standing,
  standingSchema,
} from "./pool-summary";
import { readRecentSpend, spendFigures } from "./recent-spend";
import { timeSchema } from "./wire";

const MAX_ALERTS = 20;

export const overviewSchema = standingSchema.extend({
  autonomy: z.enum(["observe", "approve", "auto"]),
  paused: z.boolean(),
  unmanaged_instances: z.number(),
  credit_dollars: z.number().nullable(),
  credit_hours: z.number().nullable().describe("At the present rate, unmanaged instances included"),
  credit_low: z.boolean(),
  needs: z.array(needSchema).describe("All that needs the operator, the gravest first"),
  approvals: z.array(actionSchema),
  alerts: z
    .array(
      z.object({
        id: z.number(),
        pool: z.string().nullable(),
        severity: z.enum(Severity),
        title: z.string(),
        detail: z.string(),
        path: z.string().nullable(),
        raised_at: timeSchema,
      }),
    )
    .describe("Open, graver than `info` and not acknowledged; the gravest first"),
  pools: z.array(poolSummarySchema).describe("Each pool by itself, `default` first"),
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

type Credit = Pick<Overview, "credit_dollars" | "credit_hours" | "credit_low">;

async function credit(core: Core, instances: Instance[], settings: Settings): Promise<Credit> {
  const { dollars } = await creditFact.read(core);
  const runway = runwayOf(dollars, instances, settings);
  return { credit_dollars: dollars, credit_hours: runway.hours, credit_low: runway.isLow };
}

async function alertsForOperator(core: Core): Promise<Overview["alerts"]> {
  const rows = await core.db.alert.findMany({
    where: { ...NEEDS_OPERATOR, ...alertsInView(core) },
    orderBy: [{ severity: "desc" }, { id: "desc" }],
    take: MAX_ALERTS,
  });
  return rows.map(({ id, pool, severity, title, detail, path, raisedAt }) => ({
    id,
    pool,
    severity,
    title,
    detail,
    path,
    raised_at: raisedAt.toISOString(),
  }));
}

/** The pools' figures added up, under the caps of the first. With one pool, they are that pool's own. */
function standingOf(states: PoolStates, shared: Shared): Standing {
  const serving = servingPools(states).map((pool) => poolSummary(pool, shared));
  const byPriority = serving.toSorted((a, b) => b.priority - a.priority);
  const instances = states.flatMap((pool) => pool.instances);
  const [missed = null] = serving
    .flatMap((pool) => pool.missed_target ?? [])
    .sort((a, b) => b.waited_minutes - b.target_minutes - (a.waited_minutes - a.target_minutes));
  const { max_dollars_per_hour, max_dollars_per_day, plan } = poolSummary(states[0], shared);
  return {
    headline: fleetHeadline(serving),
    demand: demandAcross(states),
    missed_target: missed,
    constraint: byPriority.find((pool) => pool.constraint)?.constraint ?? null,
    instances: countByState(instances),
    dollars_per_hour: fleetDollarsPerHour(instances),
    max_dollars_per_hour,
    ...spendFigures(shared.spend),
    max_dollars_per_day,
    plan,
  };
}

/** Is work being served, what does it cost, and does anything need the operator? */
export async function overviewReport(core: Core): Promise<Overview> {
  const now = core.clock.now();
  const all = await liveInstances(core);
  const states = await readPoolStates(core, all);
  const [{ settings }] = states;
  const where = { ...stillWaiting(now), pool: core.pool };
  const approvals = (await core.db.action.findMany({ where, orderBy: { id: "asc" } })).map(actionView);
  const alerts = await alertsForOperator(core);
  const listingFailed = (await listingError(core, settings)) !== null;
  const shared = { now, listingFailed, spend: await readRecentSpend(core) };
  const unmanagedInstances = all.length - ours(all).length;
  return {
    ...standingOf(states, shared),
    autonomy: settings.autonomy,
    paused: settings.paused,
    unmanaged_instances: unmanagedInstances,
    ...(await credit(core, all, settings)),
    needs: needsOf({
      alerts,
      approvals,
      hasWorkerImage: states.some((pool) => pool.settings.worker_image !== null),
      unmanagedInstances,
      disks: states.flatMap((pool) => keptDisks(pool.instances, pool.settings, now)),
    }),
    approvals,
    alerts,
    pools: states.map((pool) => poolSummary(pool, shared)),
  };
}
