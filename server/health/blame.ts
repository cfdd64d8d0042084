import { minutesSince } from "@/server/core/clock";
import { type Change, isInService } from "@/server/db/instance-state";
import type { Blame, Instance } from "@/server/db/types";
import { type BriefDiagnosis, isFailingJobs, isSilent } from "./condition";

/** Bad jobs come in batches. Nothing but failures for this long is more than a batch. */
const BATCH_MINUTES = 10;

/** By then the queue's 15-minute count has forgotten a batch, so the failures that it shows are new ones. */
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

/** It is cordoned for its failures, and the cause that it shared with the others has passed. */
export function isFreed(instance: Instance): boolean {
  return instance.state === "draining" && instance.blame === null && instance.failureStreak === 0;
}

/** One worker always stays under a shared cause: it works off the bad jobs, and its success shows the end. */
export function mayTakeOut(instance: Instance, fleet: readonly Instance[]): boolean {
  return (
    instance.blame === "machine" ||
    fleet.some((each) => each.id !== instance.id && each.state === "running" && !isSilent(each))
  );
}

/** One that has gone on working keeps its count of failures, until a success of its own. */
function free(instance: Instance, now: Date): Instance {
  const failureStreak = instance.state === "draining" ? 0 : instance.failureStreak;
  return { ...instance, blame: null, failureStreak, failingSince: failureStreak === 0 ? null : now };
}

function namesACause(finding: BriefDiagnosis | undefined): finding is BriefDiagnosis {
  return (
    (finding?.finding === "failed" || finding?.finding === "degraded") && finding.cause !== "failing_jobs"
  );
}
