import { poolOf } from "@/server/db/core";
import { isInService } from "@/server/db/instance-state";
import type { Db, Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import { isSuspect } from "@/server/health/condition";
import { nameOf } from "@/server/instances/lookup";
import { hasStamp, stampOf } from "@/server/instances/outdated";
import { type Rollout, readRollout, toReplace, triesLaunch, updateRollout } from "@/server/pools/rollout";
import type { RolloutMemory } from "@/server/pools/rollout-memory";
import { isSameLaunch, type Launch } from "@/server/settings/launch";
import type { Tick } from "./tick";

type Verdict = Partial<RolloutMemory>;

/** Notes when the pool's launch has worked for the first time, or has failed before that. */
export async function proveLaunch(tick: Tick<Launch>): Promise<Rollout> {
  const rollout = await readRollout(tick.ctx, tick.settings);
  if (rollout.isStored && (await findVerdict(tick, rollout)) === null) return rollout;
  // The gate or the operator may have written since, so the verdict is reached again under the lock.
  return updateRollout(tick.ctx, async (current, tx) => (await findVerdict(tick, current, tx.db)) ?? {});
}

async function findVerdict(tick: Tick, rollout: Rollout, db = tick.ctx.db): Promise<Verdict | null> {
  if (rollout.isProven || rollout.launch.worker_image === null) return null;
  return findProof(tick, rollout) ?? findFailure(tick, rollout, db);
}

function findProof({ ctx, picture: { instances }, reading }: Tick, rollout: Rollout): Verdict | null {
  const { launch, stamp, memory } = rollout;
  const { proven, previous, failure } = memory;
  const isReturn = isSameLaunch(previous, launch);
  const needsAJob = proven !== null && !isReturn;
  // A machine with no digest is not known to have the launch, so it cannot overturn a failure.
  const isWitness = (each: Instance): boolean =>
    hasStamp(each, stamp) &&
    (each.launchDigest !== null || (failure === null && (!needsAJob || triesLaunch(rollout, each))));
  const hasWorked = needsAJob ? hasDoneAJob : hasComeUp;
  if (instances.some((each) => isWitness(each) && hasWorked(each, reading)))
    return { proven: launch, previous: proven ?? (isReturn ? null : previous), failure: null };

  // The settings changed while the pool's first machines were starting, and one of those has come up.
  if (proven !== null || previous === null) return null;
  const earlier = stampOf(ctx.installation, previous);
  const cameUp = instances.some((each) => hasStamp(each, earlier) && hasComeUp(each, reading));
  return cameUp ? { proven: previous, previous: null } : null;
}

async function findFailure({ ctx, picture }: Tick, rollout: Rollout, db: Db): Promise<Verdict | null> {
  const { launch, memory } = rollout;
  // With nothing to fall back on and nothing to replace, the brake on failed starts is all that applies.
  const isFirst = memory.proven === null && toReplace(rollout, picture.instances).length === 0;
  if (isFirst || memory.failure !== null) return null;
  const givenUp = await db.instance.findMany({
    where: { pool: poolOf(ctx), id: { gt: memory.afterInstanceId }, failed: true },
    orderBy: { id: "asc" },
  });
  const tries = picture.instances.filter((each) => triesLaunch(rollout, each));
  const failed =
    tries.find((each) => isSuspect(each) || picture.findings.get(each.id)?.finding === "failed") ??
    givenUp.find((each) => triesLaunch(rollout, each));
  if (!failed) return null;
  const why = failed.goneReason ?? picture.findings.get(failed.id)?.summary ?? "It fails its jobs.";
  const fallback = memory.proven ? ` New rentals use ${memory.proven.worker_image} as it last worked.` : "";
  return { failure: `The rollout of ${launch.worker_image} stopped at ${nameOf(failed)}. ${why}${fallback}` };
}

/**
 * Where the queue lists no workers and has no job for the machine, being ready is enough. Where it lists workers, this
 * one must be among them, as a bad launch often fails to join.
 */
function hasDoneAJob(instance: Instance, reading: DemandReading | null): boolean {
  if (!isInService(instance)) return false;
  if (instance.succeededAt !== null) return true;
  if (reading?.workers === null) return reading.pending === 0 && instance.idleSeconds > 0;
  return instance.workerAlive === true && (instance.completedLast15m !== 0 || instance.jobsCompleted > 0);
}

/** Enough for a launch that has worked before, and for a pool's first, which is a better fallback than none. */
function hasComeUp(instance: Instance, reading: DemandReading | null): boolean {
  const hasJoined = reading?.workers === null ? reading.pending === 0 : instance.workerAlive === true;
  return hasDoneAJob(instance, reading) || (instance.state === "running" && hasJoined);
}
