import { z } from "zod";
import { MINUTE_MS, minutesSince } from "@/server/core/clock";
import { type Core, poolOf } from "@/server/db/core";
import { type Change, contractHasEnded, isInService, isStarting, NOT_GONE } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { liftPlannerBans } from "@/server/market/bans";
import { isUp } from "@/server/providers/status";
import type { Settings } from "@/server/settings/schema";
import { type BriefDiagnosis, isSilent, stoppedByItself } from "./condition";

/** This many machines must have died, and this share of those that have served: a large fleet always loses a few. */
const CHAIN = { machines: 3, shareOfFleet: 0.25 };

/** Long enough to hold three deaths when only one machine at a time is rented. */
const WINDOW = { minutes: 120, startups: 4 };

/** The wait before the next rental doubles with each death. */
const BACK_OFF_MINUTES = { first: 5, most: 30 };

const SURVIVAL_MINUTES = 15;

/** The findings that mean that the worker's processes were killed. */
const KILLED = ["worker_down", "oom_kill", "crash_loop", "supervisor_lost"];

/** Machines that started well have died one after another, as under a job that kills whatever takes it. */
export const deathsSchema = z.object({
  instanceIds: z.array(z.number()),
  nextTryAtMs: z.number(),
  /** How far back it looks for deaths. That stays fixed, so that only a survivor or an empty queue ends a chain. */
  sinceMs: z.number().optional(),
});

export type Deaths = z.infer<typeof deathsSchema>;

export interface Survivors {
  instances: readonly Instance[];
  jobsRemain: boolean;
  /** When the credit was last seen to have run out, which stops machines too. */
  creditOutAtMs: number | null;
}

export function noteDeath(
  { before, after }: Change,
  finding: BriefDiagnosis | undefined,
  chainStands: boolean,
  now: Date,
): Instance {
  // A restarted machine, or one rented as a test, may take the harmful job and die before it is seen to be ready.
  const wasExposed = isStarting(before) && isUp(before) && (chainStands || before.diedAt !== null);
  if ((isInService(before) || wasExposed) && stoppedByItself(after) && !contractHasEnded(after, now))
    return { ...after, diedAt: now };
  if (finding?.finding !== "failed" || after.workerAlive === true || hasDied(after)) return after;
  if (wasExposed) return { ...after, diedAt: now };
  return noteKilled(after, finding);
}

/** Notes the death of a machine in service whose worker a diagnosis has found killed. */
export function noteKilled(instance: Instance, finding: BriefDiagnosis | undefined): Instance {
  const killed = finding?.finding === "failed" && KILLED.includes(finding.cause ?? "");
  if (!killed || !isInService(instance) || hasDied(instance)) return instance;
  return { ...instance, diedAt: instance.workerSeenAt ?? finding.requestedAt };
}

/** Whether the machine has died since its latest start. */
function hasDied({ diedAt, bootedAt }: Instance): boolean {
  return diedAt !== null && diedAt > bootedAt;
}

type Timing = Pick<Settings, "startup_minutes">;

function windowStart(
  now: Date,
  { startup_minutes }: Timing,
  creditOutAtMs: number | null,
  chain?: Deaths,
): Date {
  const windowMs = (WINDOW.minutes + WINDOW.startups * startup_minutes) * MINUTE_MS;
  const startMs = Math.min(now.getTime() - windowMs, chain?.sinceMs ?? Infinity);
  return new Date(Math.max(startMs, (creditOutAtMs ?? 0) + MINUTE_MS));
}

/** The pool's machines that have died lately enough for one job to have killed them all. */
export function recentDeaths(
  core: Core,
  settings: Timing,
  creditOutAtMs: number | null,
  chain?: Deaths,
): Promise<Pick<Instance, "id" | "hostId" | "diedAt" | "revivedAt" | "rebootedAt">[]> {
  const since = windowStart(core.clock.now(), settings, creditOutAtMs, chain);
  return core.db.instance.findMany({
    where: {
      pool: poolOf(core),
      diedAt: { gt: since },
      OR: [{ state: NOT_GONE }, { goneAt: { gt: since } }],
    },
    select: { id: true, hostId: true, diedAt: true, revivedAt: true, rebootedAt: true },
    orderBy: { id: "asc" },
  });
}

export async function findDeaths(
  core: Core,
  { instances, jobsRemain, creditOutAtMs }: Survivors,
  settings: Timing,
  chain?: Deaths,
): Promise<Deaths | null> {
  const now = core.clock.now();
  const dead = await recentDeaths(core, settings, creditOutAtMs, chain);
  const instanceIds = dead.map(({ id }) => id);
  const serving = instances.filter((each) => isInService(each) && !isSilent(each) && !hasDied(each));
  const fleet = new Set([...instanceIds, ...serving.map(({ id }) => id)]);
  if (dead.length < Math.max(CHAIN.machines, fleet.size * CHAIN.shareOfFleet)) return null;

  // Machines that died at the same moment are not a chain, unless one of them is restarted and dies again.
  const timesMs = dead.map(({ diedAt }) => Number(diedAt));
  const since = windowStart(now, settings, creditOutAtMs, chain);
  const diedTwice = dead.some(({ diedAt, revivedAt, rebootedAt }) =>
    [revivedAt, rebootedAt].some((at) => at !== null && at > since && Number(at) < Number(diedAt)),
  );
  if (new Set(timesMs).size === 1 && !diedTwice) return null;

  const lastMs = Math.max(...timesMs);
  const hasLasted = (from: Date | null): boolean => minutesSince(from ?? now, now) >= SURVIVAL_MINUTES;
  // Where the queue names no workers, a dead one looks idle until a diagnosis finds it, so a survivor must show work.
  const hasSurvived = ({ readyAt, workerAlive, idleSeconds, succeededAt }: Instance): boolean =>
    hasLasted(readyAt) && (workerAlive === true || idleSeconds === 0 || Number(succeededAt) > lastMs);
  if (hasLasted(new Date(lastMs)) && (!jobsRemain || serving.some(hasSurvived))) return null;
  const waitMinutes = BACK_OFF_MINUTES.first * 2 ** (dead.length - CHAIN.machines);
  return {
    instanceIds,
    nextTryAtMs: lastMs + Math.min(waitMinutes, BACK_OFF_MINUTES.most) * MINUTE_MS,
    sinceMs: since.getTime(),
  };
}

/**
 * The deaths were not the hosts' doing, so their bans are lifted and their records cleared. The same goes for the
 * pool's other recent failures: a death goes uncounted if the machine was not yet seen ready, or was stopped first.
 */
export async function excuseDeaths(tx: Core, { instanceIds }: Deaths): Promise<void> {
  const since = new Date(tx.clock.now().getTime() - WINDOW.minutes * MINUTE_MS);
  const recent = { pool: poolOf(tx), stateSince: { gt: since } };
  const victims = { OR: [{ id: { in: instanceIds } }, recent] };
  const excused = await tx.db.instance.updateManyAndReturn({
    where: { ...victims, failed: true },
    data: { failed: false },
    select: { hostId: true },
  });
  await tx.db.instance.updateMany({
    where: { ...victims, startOutcome: "dud" },
    data: { startOutcome: "excused" },
  });
  await liftPlannerBans(tx, excused);
}
