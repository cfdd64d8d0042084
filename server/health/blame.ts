import { minutesSince } from "@/server/core/clock";
import { type Change, isInService } from "@/server/db/instance-state";
import type { Blame, Instance } from "@/server/db/types";
import { type BriefDiagnosis, isFailingJobs, isSilent } from "./condition";

/** Bad jobs come in batches, so failures are blamed on a shared cause only after lasting this long. */
const BATCH_MINUTES = 10;

/** After this long a bad batch has left the queue's 15-minute count, so the failures that it shows are new. */
const FORGOTTEN_MINUTES = 30;

/**
 * Decides whose fault a worker's failed jobs are. `succeededAt` is the latest success of a peer that has failed
 * nothing since: before this reading, and after it.
 */
export function assignBlame(
  { before, after: instance }: Change,
  finding: BriefDiagnosis | undefined,
  succeededAt: { before: Date | null; after: Date | null },
  now: Date,
): Instance {
  const since = instance.failingSince ?? instance.stateSince;
  const peerSucceeds = succeededAt.after !== null && succeededAt.after > since;
  if (instance.blame === "shared" && peerSucceeds) return free(instance, now);
  if (!isFailingJobs(instance))
    return instance.state === "draining" ? instance : { ...instance, blame: null };
  if (instance.blame !== null) return instance;

  const minutes = minutesSince(since, now);
  const failsOn =
    instance.failureStreak > before.failureStreak ||
    (minutes >= FORGOTTEN_MINUTES && instance.completedLast15m === 0);
  const failsBesidePeer = failsOn && succeededAt.before !== null && succeededAt.before > since;
  let blame: Blame | null = null;
  if (namesACause(finding)) blame = finding.shared && !peerSucceeds ? "shared" : "machine";
  else if (peerSucceeds) blame = failsBesidePeer ? "machine" : null;
  else if (failsOn && minutes >= BATCH_MINUTES) blame = "shared";
  return { ...instance, blame };
}

/** The latest success among the workers that have failed nothing since their own. */
export function latestSuccess(instances: readonly Instance[]): Date | null {
  const sound = instances.filter((each) => isInService(each) && each.failureStreak === 0);
  const latestMs = Math.max(0, ...sound.map(({ succeededAt }) => succeededAt?.getTime() ?? 0));
  return latestMs === 0 ? null : new Date(latestMs);
}

/** Whether the machine was cordoned for failures whose shared cause has now passed. */
export function isFreed(instance: Instance): boolean {
  return instance.state === "draining" && instance.blame === null && instance.failureStreak === 0;
}

/** Whether a failing worker may be cordoned. Under a shared cause one stays, so that its success can show the end. */
export function mayTakeOut(instance: Instance, fleet: readonly Instance[]): boolean {
  return (
    instance.blame === "machine" ||
    fleet.some((each) => each.id !== instance.id && each.state === "running" && !isSilent(each))
  );
}

/** Clears the blame. A worker that was not cordoned keeps its count of failures until it has a success. */
function free(instance: Instance, now: Date): Instance {
  const failureStreak = instance.state === "draining" ? 0 : instance.failureStreak;
  return { ...instance, blame: null, failureStreak, failingSince: failureStreak === 0 ? null : now };
}

function namesACause(finding: BriefDiagnosis | undefined): finding is BriefDiagnosis {
  return (
    (finding?.finding === "failed" || finding?.finding === "degraded") && finding.cause !== "failing_jobs"
  );
}
