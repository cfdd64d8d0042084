import { argsOf } from "@/server/actions/ledger";
import type { DrainArgs, InstanceRequest } from "@/server/actions/types";
import { minutesSince } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { contractHasEnded, failedBenchmark, isOutbid } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { isFreed, mayTakeOut } from "@/server/health/blame";
import { isKeptAsSuspect } from "@/server/health/brakes";
import { type BriefDiagnosis, isSuspect, stoppedByItself } from "@/server/health/condition";
import { isDrained } from "@/server/instances/drained";
import { isGpuWorking } from "@/server/instances/gpu";
import { isUnnamed } from "@/server/instances/holders";
import { DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import { isOutOfCredit } from "@/server/money/credit";
import { isUp } from "@/server/providers/status";
import type { Settings } from "@/server/settings/schema";
import { isReleasing } from "./follow-up";
import { isLongBlind } from "./investigate";
import type { Tick } from "./tick";

type Uses = Pick<Settings, "tick_seconds" | "stuck_worker_minutes" | "max_blind_minutes">;

/** A machine gets at most one reboot, and one restart after stopping by itself, in this period. */
const ONCE_PER_MINUTES = 24 * 60;

/** How long we keep asking the gate to restart a machine that stopped by itself. */
const REVIVAL_MINUTES = 15;

/** A worker that finishes nothing is put to the operator after this many times `stuck_worker_minutes`, or an hour. */
const STALLED_AFTER = { patiences: 3, minutes: 60 };

/** A cordoned worker gets another chance after `afterMinutes`, and such chances come `apartMinutes` apart. */
const PROBATION = { afterMinutes: 15, apartMinutes: 5 };

const OUTBID = "It was outbid. It could resume and bill again at any time, so it is destroyed.";

interface Remedy {
  kind: InstanceRequest["kind"];
  reason: string;
}

/** Acts on stored findings. The gate still demands a fresh diagnosis, and holds back if failures share a cause. */
export async function heal(tick: Tick<Uses>): Promise<void> {
  const instances = (await tick.instances()).filter(
    ({ state }) => state !== "destroying" && state !== "unconfirmed",
  );
  for (const instance of instances) {
    if (isOutbid(instance)) {
      if (tick.reading) await tick.ask({ kind: "destroy", instanceId: instance.id, cause: "outbid" }, OUTBID);
      continue;
    }
    const remedy = remedyFor(instance, tick);
    const answer =
      remedy &&
      (await tick.ask({ kind: remedy.kind, instanceId: instance.id, cause: "unhealthy" }, remedy.reason));
    if (answer?.outcome === "admitted") continue;
    // While a pause or an approval holds up the remedy, cordon the machine so that it fails no more jobs.
    if (await shouldCordon(instance, tick)) {
      await tick.ask(
        { kind: "drain", instanceId: instance.id, cause: "unhealthy" },
        `It has failed ${instance.failureStreak} jobs in a row, and would use up their retries.`,
      );
    } else if (!remedy && isIdleWhileBlind(instance, tick)) {
      await tick.ask(
        { kind: "destroy", instanceId: instance.id, cause: "blind" },
        "Demand has been unknown past max_blind_minutes, and a diagnosis shows it idle.",
      );
    } else if (!remedy) await reportIfStalled(tick, instance);
  }
  await freeSuspects(tick, instances);
  await endProbation(tick, await tick.instances());
}

/** Returns the drain that only keeps a failing worker from taking jobs, with no release to follow. */
function protectiveDrain({ id, state }: Instance, { picture }: Tick): Action | null {
  const drain = state === "draining" ? picture.drains.get(id) : undefined;
  return drain?.actor === "planner" && !isReleasing(drain) ? drain : null;
}

async function freeSuspects(tick: Tick<Uses>, instances: readonly Instance[]): Promise<void> {
  for (const instance of tick.reading ? instances.filter(isFreed) : []) {
    const drain = protectiveDrain(instance, tick);
    const undrain = { kind: "undrain", instanceId: instance.id } as const;
    if (drain && argsOf<DrainArgs>(drain).cause === "unhealthy")
      await tick.continue(drain, undrain, "A job has succeeded, so the trouble that they shared is over.");
  }
}

/** Whether the machine is idle and demand has long been unknown. One that we stopped is kept for its disk. */
function isIdleWhileBlind(instance: Instance, tick: Tick<Uses>): boolean {
  if (!isLongBlind(tick) || instance.stoppedByUs) return false;
  // A supervised worker gets time to finish, but not for ever: it may be waiting for the same queue as we are.
  const isFinishing = instance.supervised && instance.state === "draining" && !isDrained(instance);
  if (isFinishing && minutesSince(instance.stateSince, tick.now) < DRAIN_PATIENCE_MINUTES) return false;
  return tick.picture.findings.get(instance.id)?.idle === true;
}

/** Asks the operator about a machine that finishes nothing, when no diagnosis can tell a hang from a long job. */
async function reportIfStalled(tick: Tick<Uses>, instance: Instance): Promise<void> {
  const { settings, picture } = tick;
  const patience = Math.max(STALLED_AFTER.minutes, STALLED_AFTER.patiences * settings.stuck_worker_minutes);
  const finding = picture.findings.get(instance.id)?.finding;
  const undecided = finding === "unknown" || finding === "degraded";
  const stall = undecided && instance.state === "running" ? stallOf(instance, tick) : null;
  if (!stall || stall.minutes < patience) return;
  await tick.ask({ kind: "destroy", instanceId: instance.id, cause: "stalled" }, stall.reason);
}

/** For how long the machine has finished nothing. Where the queue only counts, it must stand still as a whole. */
function stallOf(
  instance: Instance,
  { reading, picture, now }: Tick,
): { minutes: number; reason: string } | null {
  if (!reading) return null;
  if (instance.jobsHeld) {
    const minutes = minutesSince(instance.progressAt, now);
    const reason = `It holds ${counted(instance.jobsHeld, "job")} and has finished none in ${duration(minutes)}.`;
    return { minutes, reason };
  }
  const byCounts = reading.workers === null || isUnnamed(instance, reading);
  if (!byCounts || isGpuWorking(instance, now)) return null;
  const stillMinutes = (picture.queueWatch.stillSeconds ?? 0) / 60;
  const minutes = Math.min(stillMinutes, minutesSince(instance.readyAt ?? now, now));
  return { minutes, reason: `No job has finished in ${duration(minutes)}, and nothing shows that it works.` };
}

function remedyFor(instance: Instance, tick: Tick<Uses>): Remedy | null {
  const { brakes, findings } = tick.picture;
  const finding = findings.get(instance.id);

  if (tick.reading && !isKeptAsSuspect(brakes, instance.id)) {
    if (failedBenchmark(instance)) {
      return {
        kind: "destroy",
        reason: `Its benchmark gave ${instance.benchmarkJobsPerHour} jobs an hour, under the minimum of ${instance.minJobsPerHour}.`,
      };
    }
    if (mayRevive(instance, tick))
      return { kind: "start", reason: "It stopped, and we did not ask. It gets one try at starting." };
    if (finding?.finding === "failed" && !isUnfounded(instance, finding, tick)) {
      return {
        kind: isWorthRebooting(instance, finding, tick) ? "reboot" : "destroy",
        reason: finding.summary ?? "It has failed.",
      };
    }
  }
  return null;
}

async function shouldCordon(instance: Instance, tick: Tick<Uses>): Promise<boolean> {
  if (tick.picture.demand.stale || instance.state !== "running" || !isSuspect(instance)) return false;
  return mayTakeOut(instance, await tick.instances());
}

/** Whether the finding's evidence no longer holds, or comes from a queue reading that is in doubt. */
function isUnfounded(instance: Instance, finding: BriefDiagnosis, { picture }: Tick): boolean {
  if (finding.cause === "failing_jobs" && !isSuspect(instance)) return true;
  // Many workers exit when they lose their queue, and the supervisor brings them back once it has returned.
  const mayComeBack = instance.supervised && finding.shared;
  if (mayComeBack && isUp(instance) && finding.requestedAt.getTime() < (picture.demand.workersBackAtMs ?? 0))
    return true;
  return picture.demand.doubted && isUp(instance);
}

function isUntried(triedAt: Date | null, now: Date): boolean {
  return triedAt === null || minutesSince(triedAt, now) >= ONCE_PER_MINUTES;
}

function mayRevive(instance: Instance, { now, picture, settings }: Tick<Uses>): boolean {
  const contractRuns = !contractHasEnded(instance, now);
  // No start can work while the credit is out, so the time limit runs from when the credit returned.
  const sinceMs = Math.max(instance.stateSince.getTime(), picture.credit.outAtMs ?? 0);
  const inTime = minutesSince(new Date(sinceMs), now) <= REVIVAL_MINUTES + settings.tick_seconds / 60;
  return (
    stoppedByItself(instance) &&
    isUntried(instance.revivedAt, now) &&
    contractRuns &&
    inTime &&
    !isOutOfCredit(picture.credit)
  );
}

/** A reboot beats a replacement only when the machine has finished its downloads, which are most of a start-up. */
function isWorthRebooting(instance: Instance, finding: BriefDiagnosis, tick: Tick<Uses>): boolean {
  const downloaded = instance.firstReadyAt !== null || instance.state === "benchmark";
  return (
    finding.rebootHelps &&
    downloaded &&
    !isReleasing(tick.picture.drains.get(instance.id)) &&
    isUp(instance) &&
    isUntried(instance.rebootedAt, tick.now)
  );
}

/** Lifts our protective cordons one at a time, since lifting one too early costs some jobs a retry. */
async function endProbation(tick: Tick<Uses>, instances: readonly Instance[]): Promise<void> {
  const { now, picture } = tick;
  const onTrial = instances.some(
    (each) =>
      each.state === "running" &&
      each.stateSince > (each.readyAt ?? now) &&
      minutesSince(each.stateSince, now) < PROBATION.apartMinutes,
  );
  if (onTrial || !tick.reading) return;
  for (const instance of [...instances].sort((a, b) => a.stateSince.getTime() - b.stateSince.getTime())) {
    const drain = protectiveDrain(instance, tick);
    const finding = picture.findings.get(instance.id);
    const condemned = finding?.finding === "failed" && !finding.shared;
    if (!drain || condemned || minutesSince(instance.stateSince, now) < PROBATION.afterMinutes) continue;
    await tick.continue(
      drain,
      { kind: "undrain", instanceId: instance.id },
      "Nothing shows that the machine itself is at fault, so it gets another chance.",
    );
    return;
  }
}
