import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { isInService, isStarting, ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { isSilent } from "@/server/health/condition";
import { isOverdue } from "@/server/health/deadlines";
import { isListingFresh, listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { missedTarget } from "@/server/pools/wait-target";
import { demandAcross, demandView } from "@/server/reports/demand";
import { type PoolState, type PoolStates, readPoolStates, servingPools } from "@/server/reports/pool-state";
import type { Settings } from "@/server/settings/schema";
import { MEMORY_LIMITS } from "./memory";

const SHOWN_TROUBLES = 3;
const MAX_PLAN_CHARACTERS = 170;

/** These alerts are not listed as troubles: they are about the agent, or already reach it as triggers. */
const NOT_TROUBLE = [
  "agent_message",
  "agent_silent",
  "model_down",
  "reply_room",
  "message_unanswered",
  "message_ignored",
  "approval_waiting",
  "workers_dead",
];

export interface Observation {
  /** What the model is shown: about 150 tokens of JSON at any fleet size, with no text from a host. */
  text: string;
  /** The fleet snapshot to keep for the next run. */
  fleet: string;
  workersDead: boolean;
  /** True when the agent is in charge of scaling and the planner advises a change. */
  adviceWaits: boolean;
  /** The fleet's current problems, such as "9001 silent" or "low_credit". */
  troubles: string[];
}

export async function buildObservation(
  core: Core,
  settings: Pick<Settings, "autonomy" | "paused" | "scaling" | "tick_seconds">,
): Promise<Observation> {
  const instances = ours(await liveInstances(core));
  const pools = await readPoolStates(core, instances);
  const demand = demandAcross(pools);
  const troubles = await findTroubles(core, pools);
  const troubledPools = pools.length > 1 ? servingPools(pools).flatMap(troubleOfPool) : [];
  const listingIsFresh = isListingFresh(await listingFact.read(core), settings, core.clock.now());
  const awaiting = await core.db.action.count({ where: { status: "awaiting_approval" } });
  const advised = pools.find(({ plan }) => plan?.decisions.length);

  const text = JSON.stringify({
    demand_queued: demand.demand_queued,
    workers_dead: demand.workers_dead,
    stale: demand.stale || !listingIsFresh,
    pending: demand.pending,
    running: demand.running,
    alive_workers: demand.alive_workers,
    instances: tally(instances.map((each) => (isStarting(each) ? "starting" : each.state))),
    dollars_per_hour: Number(fleetDollarsPerHour(instances).toFixed(2)),
    scaling: settings.scaling,
    autonomy: settings.paused ? "paused" : settings.autonomy,
    awaiting_approval: awaiting || undefined,
    trouble: firstFew(troubles),
    pools: pools.length > 1 ? pools.length : undefined,
    pools_in_trouble: firstFew(troubledPools),
    held_back: heldBack(pools),
    planner: adviceOf(pools, advised ?? pools[0]),
  });
  return {
    text,
    fleet: snapshotOf(instances),
    workersDead: demand.workers_dead === true,
    adviceWaits: settings.scaling === "agent" && !settings.paused && advised !== undefined,
    troubles: [...troubles, ...troubledPools],
  };
}

function firstFew(troubles: string[]): string[] | undefined {
  if (troubles.length === 0) return undefined;
  const more = troubles.length > SHOWN_TROUBLES ? [`${troubles.length - SHOWN_TROUBLES} more`] : [];
  return [...troubles.slice(0, SHOWN_TROUBLES), ...more];
}

/** What binds in the first pool that is held back. `read_plan` has the figures, and the other pools. */
function heldBack(pools: PoolStates): string | undefined {
  const pool = pools.find(({ plan }) => plan?.constraint);
  const summary = pool?.plan?.constraint?.summary;
  return summary && pools.length > 1 ? `${pool.name}: ${summary}` : summary;
}

/** Names the pool and the gravest of its troubles, such as "batch held_back". */
function troubleOfPool(pool: PoolState): string[] {
  const { name, status, settings, plan } = pool;
  if (status.stale) return [`${name} stale`];
  if (demandView(pool).workers_dead) return [`${name} workers_dead`];
  if (plan?.constraint?.kind === "pool_share") return [`${name} held_back`];
  return status.reading && missedTarget(status.reading, settings) ? [`${name} late`] : [];
}

async function findTroubles(core: Core, pools: PoolStates): Promise<string[]> {
  const now = core.clock.now();
  const watched = pools.flatMap(({ instances, settings }) =>
    instances
      .filter((each) => each.vastId !== null && (isStarting(each) || isInService(each)))
      .map((instance) => ({ instance, settings })),
  );
  const diagnoses = await latestDiagnoses(
    core,
    watched.map(({ instance }) => instance.id),
  );
  const troubleOf = (instance: Instance, settings: Settings): string | null => {
    const diagnosis = diagnoses.get(instance.id);
    if (diagnosis?.finding === "failed" && diagnosis.requestedAt >= instance.bootedAt) return "failed";
    if (isOverdue(instance, settings, now)) return "overdue";
    return isSilent(instance) ? "silent" : null;
  };
  const alerts = await core.db.alert.findMany({
    where: { clearedAt: null, severity: { not: "info" }, kind: { notIn: NOT_TROUBLE } },
    select: { kind: true, pool: true },
    orderBy: { id: "asc" },
  });
  return [
    ...watched.flatMap(({ instance, settings }) => {
      const trouble = troubleOf(instance, settings);
      return trouble ? [`${instance.vastId} ${trouble}`] : [];
    }),
    ...new Set(alerts.map(({ kind, pool }) => (pool && pools.length > 1 ? `${pool} ${kind}` : kind))),
  ];
}

/** What the planner would do in all pools, counted by kind, and one pool's reason. `read_plan` has the rest. */
function adviceOf(pools: PoolStates, { name, plan }: PoolState): Record<string, number | string> | null {
  if (!plan) return null;
  const steps = pools
    .flatMap((pool) => pool.plan?.decisions ?? [])
    .flatMap((step) => Array(step.kind === "rent" ? step.count : 1).fill(step.kind));
  const why = pools.length > 1 ? `${name}: ${plan.summary}` : plan.summary;
  return { ...tally(steps), why: truncate(why, MAX_PLAN_CHARACTERS) };
}

function tally(words: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

function snapshotOf(instances: Instance[]): string {
  const lines = Object.entries(tally(instances.map((each) => each.state))).map(([state, count]) => {
    const ids = instances.flatMap((each) => (each.state === state && each.vastId) || []);
    return `${state} (${count})${ids.length > 0 ? `: ${truncate(ids.join(" "), 100)}` : ""}`;
  });
  return truncate(lines.join("\n") || "No instances.", MEMORY_LIMITS.snapshotCharacters);
}
