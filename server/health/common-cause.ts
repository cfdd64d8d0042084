import { z } from "zod";
import { HOUR_MS } from "@/server/core/clock";
import { isInService, isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { type BriefDiagnosis, isReportedDead, isSilent, isSuspect, stoppedByItself } from "./condition";

/** A test machine may have started before the cause passed, or had no room under the caps, so the test is repeated. */
const RETEST_MS = 2 * HOUR_MS;

const FAILING_TOGETHER =
  "They fail their jobs together. Check the jobs' input, and that the workers can reach their storage.";

/** Trouble that several workers share, as one incident. */
export const commonCauseSchema = z.object({
  sinceMs: z.number(),
  instanceIds: z.array(z.number()),
  /** The likely cause, in a sentence. */
  explanation: z.string(),
  /** A machine rented since has worked, so the hosts are at fault after all. */
  disproved: z.boolean(),
  /** When the latest test began. */
  testedAtMs: z.number(),
  /** The one suspect that may be rebooted or replaced, as the next test; null until that is due. */
  nextTestId: z.number().nullable(),
});

export type CommonCause = z.infer<typeof commonCauseSchema>;

export interface FleetHealth {
  instances: readonly Instance[];
  /** Only the diagnoses that are fresh. */
  diagnoses: ReadonlyMap<number, BriefDiagnosis>;
  outOfCredit: boolean;
  now: Date;
}

type Suspects = Pick<CommonCause, "instanceIds" | "explanation">;

function isTrouble(diagnosis: BriefDiagnosis | undefined): diagnosis is BriefDiagnosis {
  return diagnosis?.finding === "failed" || diagnosis?.finding === "degraded";
}

function stoppedForCredit({ instances, outOfCredit }: FleetHealth): Suspects | null {
  const stopped = outOfCredit ? instances.filter(stoppedByItself) : [];
  if (stopped.length === 0) return null;
  return { instanceIds: stopped.map(({ id }) => id), explanation: "The vast.ai credit has run out." };
}

/** Finds two or more machines whose diagnoses name the same cause outside the host. */
function sameDiagnosis({ instances, diagnoses }: FleetHealth): Suspects | null {
  const groups = new Map<string | null, Suspects>();
  for (const instance of instances.filter(isInService)) {
    const diagnosis = diagnoses.get(instance.id);
    if (!isTrouble(diagnosis) || !diagnosis.shared) continue;
    if (diagnosis.cause === "failing_jobs" && !isSuspect(instance)) continue;
    const group = groups.get(diagnosis.cause) ?? { instanceIds: [], explanation: diagnosis.summary ?? "" };
    group.instanceIds.push(instance.id);
    groups.set(diagnosis.cause, group);
  }
  const [largest] = [...groups.values()].sort((a, b) => b.instanceIds.length - a.instanceIds.length);
  return largest && largest.instanceIds.length >= 2 ? largest : null;
}

/** Most of the fleet is in trouble, and nothing has been found on the hosts that explains it. */
function unexplainedTogether({ instances, diagnoses, now }: FleetHealth): Suspects | null {
  const inService = instances.filter(isInService);
  const unexplained = inService.filter((instance) => {
    const diagnosis = diagnoses.get(instance.id);
    const explained = isReportedDead(instance, now) || (isTrouble(diagnosis) && !diagnosis.shared);
    return (isSilent(instance) || isSuspect(instance)) && !explained;
  });
  if (unexplained.length < 3 || unexplained.length * 2 < inService.length) return null;
  return {
    instanceIds: unexplained.map(({ id }) => id),
    explanation: unexplained.every(isSilent)
      ? "They went silent together. Check the tunnel and the queue's database."
      : FAILING_TOGETHER,
  };
}

/** Finds workers that fail while no other succeeds, which says nothing about their hosts however few they are. */
function failingWithoutPeer({ instances, diagnoses }: FleetHealth): Suspects | null {
  const instanceIds = instances
    .filter((each) => isSuspect(each) && each.blame === "shared")
    .map(({ id }) => id);
  if (instanceIds.length === 0) return null;
  const named = instanceIds
    .map((id) => diagnoses.get(id))
    .find((each) => isTrouble(each) && each.cause !== "failing_jobs");
  return { instanceIds, explanation: named?.summary ?? FAILING_TOGETHER };
}

/** Diagnoses expire during a gap between ticks. That alone does not end an incident, or its test would never be due. */
function awaitingDiagnosis(
  { instances, diagnoses }: FleetHealth,
  previous: CommonCause | null,
): Suspects | null {
  const instanceIds = instances
    .filter((each) => previous?.instanceIds.includes(each.id) && (isSilent(each) || isSuspect(each)))
    .map(({ id }) => id)
    .filter((id) => diagnoses.get(id)?.shared ?? true);
  const isOpen = instanceIds.length >= 2 && instanceIds.some((id) => !diagnoses.has(id));
  return previous && isOpen ? { instanceIds, explanation: previous.explanation } : null;
}

/** Where the suspects fail their jobs, a heartbeat proves nothing: only a finished job does. */
function works(instance: Instance, suspectsFailJobs: boolean): boolean {
  if (suspectsFailJobs && instance.succeededAt === null) return false;
  const finishesWhatItTakes = instance.jobsHeld === 0 || instance.completedLast15m !== 0;
  return instance.workerAlive === true && instance.failureStreak === 0 && finishesWhatItTakes;
}

export function findCommonCause(health: FleetHealth, previous: CommonCause | null): CommonCause | null {
  const credit = stoppedForCredit(health);
  const suspects =
    credit ??
    sameDiagnosis(health) ??
    unexplainedTogether(health) ??
    failingWithoutPeer(health) ??
    awaitingDiagnosis(health, previous);
  if (!suspects) return null;

  const sinceMs = Math.min(previous?.sinceMs ?? Number.POSITIVE_INFINITY, health.now.getTime());
  const failJobs = health.instances.some((each) => suspects.instanceIds.includes(each.id) && isSuspect(each));
  const testPassed = health.instances.some(
    (each) => (each.readyAt?.getTime() ?? 0) > sinceMs && works(each, failJobs),
  );
  const testedAtMs = latestTestMs(health, previous);
  const due = !credit && health.now.getTime() - testedAtMs >= RETEST_MS;
  return {
    ...suspects,
    sinceMs,
    disproved: !credit && testPassed,
    testedAtMs,
    nextTestId: due ? newestFailed(health, suspects) : null,
  };
}

function latestTestMs({ instances, now }: FleetHealth, previous: CommonCause | null): number {
  if (!previous || instances.some(isStarting)) return now.getTime();
  const { nextTestId, testedAtMs } = previous;
  const justGone =
    nextTestId !== null && !instances.some((each) => each.id === nextTestId && isInService(each));
  return justGone ? now.getTime() : Math.min(testedAtMs, now.getTime());
}

/** Picks the newest failed suspect. That is the previous test machine, if any, so the original fleet is kept. */
function newestFailed({ diagnoses }: FleetHealth, { instanceIds }: Suspects): number | null {
  const failed = instanceIds.filter((id) => diagnoses.get(id)?.finding === "failed");
  return failed.length > 0 ? Math.max(...failed) : null;
}
