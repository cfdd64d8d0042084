import { truncate } from "@/server/core/text";
import type { Core } from "@/server/db/core";
import { isInService, isStarting, ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { demandFlags } from "@/server/demand/flags";
import { readDemand } from "@/server/demand/status";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { isSilent } from "@/server/health/condition";
import type { StartupLimits } from "@/server/health/deadlines";
import { isOverdue } from "@/server/health/deadlines";
import { isListingFresh, listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { fleetDollarsPerHour } from "@/server/money/costs";
import { planFact, type StoredPlan } from "@/server/pools/stored-plan";
import type { Settings } from "@/server/settings/schema";
import { MEMORY_LIMITS } from "./memory";

const SHOWN_TROUBLES = 3;
const MAX_PLAN_CHARACTERS = 170;

/** These alerts are not listed as troubles: they are about the agent, or already reach it as triggers. */
const NOT_TROUBLE = ["agent_message", "agent_silent", "model_down", "approval_waiting", "workers_dead"];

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
  settings: StartupLimits & Pick<Settings, "autonomy" | "paused" | "scaling" | "tick_seconds">,
): Promise<Observation> {
  const demand = await readDemand(core, settings);
  const instances = ours(await liveInstances(core));
  const plan = await planFact.read(core);
  const troubles = await findTroubles(core, settings, instances);
  const listingIsFresh = isListingFresh(await listingFact.read(core), settings, core.clock.now());
  const awaiting = await core.db.action.count({ where: { status: "awaiting_approval" } });
  const flags = demandFlags(demand, instances.filter((each) => each.state === "running").length);
  const more = troubles.length > SHOWN_TROUBLES ? [`${troubles.length - SHOWN_TROUBLES} more`] : [];

  const text = JSON.stringify({
    demand_queued: flags.demandQueued,
    workers_dead: flags.workersDead,
    stale: flags.stale || !listingIsFresh,
    pending: demand.reading?.pending ?? null,
    running: demand.reading?.running ?? null,
    alive_workers: flags.aliveWorkers,
    instances: tally(instances.map((each) => (isStarting(each) ? "starting" : each.state))),
    dollars_per_hour: Number(fleetDollarsPerHour(instances).toFixed(2)),
    scaling: settings.scaling,
    autonomy: settings.paused ? "paused" : settings.autonomy,
    awaiting_approval: awaiting || undefined,
    trouble: troubles.length > 0 ? [...troubles.slice(0, SHOWN_TROUBLES), ...more] : undefined,
    planner: plan && adviceOf(plan),
  });
  return {
    text,
    fleet: snapshotOf(instances),
    workersDead: flags.workersDead === true,
    adviceWaits: settings.scaling === "agent" && !settings.paused && (plan?.decisions.length ?? 0) > 0,
    troubles,
  };
}

async function findTroubles(core: Core, settings: StartupLimits, instances: Instance[]): Promise<string[]> {
  const now = core.clock.now();
  const watched = instances.filter((each) => each.vastId !== null && (isStarting(each) || isInService(each)));
  const diagnoses = await latestDiagnoses(
    core,
    watched.map((each) => each.id),
  );
  const troubleOf = (instance: Instance): string | null => {
    const diagnosis = diagnoses.get(instance.id);
    if (diagnosis?.finding === "failed" && diagnosis.requestedAt >= instance.bootedAt) return "failed";
    if (isOverdue(instance, settings, now)) return "overdue";
    return isSilent(instance) ? "silent" : null;
  };
  const alerts = await core.db.alert.findMany({
    where: { clearedAt: null, severity: { not: "info" }, kind: { notIn: NOT_TROUBLE } },
    select: { kind: true },
    orderBy: { id: "asc" },
  });
  return [
    ...watched.flatMap((instance) => {
      const trouble = troubleOf(instance);
      return trouble ? [`${instance.vastId} ${trouble}`] : [];
    }),
    ...new Set(alerts.map((alert) => alert.kind)),
  ];
}

/** What the planner would do, counted by kind, and why. `read_plan` has the rest. */
function adviceOf(plan: StoredPlan): Record<string, number | string> {
  const steps = plan.decisions.flatMap((step) =>
    Array(step.kind === "rent" ? step.count : 1).fill(step.kind),
  );
  return { ...tally(steps), why: truncate(plan.summary, MAX_PLAN_CHARACTERS) };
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
