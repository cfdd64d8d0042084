import { minutesSince, msSince, SECOND_MS } from "@/server/core/clock";
import { isInService, isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { requestDiagnoses } from "@/server/diagnosis/diagnose";
import type { DiagnosisAges } from "@/server/health/condition";
import { isFailingJobs, isSilent, stoppedByItself, willNeverStart } from "@/server/health/condition";
import type { StartupLimits } from "@/server/health/deadlines";
import { stageDeadline, startupHasFailed } from "@/server/health/deadlines";
import { isTunnelBroken } from "@/server/health/tunnel";
import { isGpuWorking } from "@/server/instances/gpu";
import { supervisorTrouble } from "@/server/instances/supervisor";
import type { Suspicion } from "@/server/instances/suspicion";
import { isBlocked } from "@/server/pools/queue-watch";
import { providerStatus } from "@/server/providers/status";
import type { ContainerStatus } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";
import type { Tick } from "./tick";

type Uses = StartupLimits & DiagnosisAges & Pick<Settings, "stuck_worker_minutes" | "max_blind_minutes">;

/** A suspicion that stands is looked into again after this many ticks: five minutes by default. */
const RECHECK_TICKS = 15;

const TROUBLED: readonly ContainerStatus[] = ["unreachable", "frozen"];

/** Often enough for SSH's samples of a GPU to make an unbroken run. */
const GPU_RECHECK_MS = 90 * SECOND_MS;

/** Whether demand has been unknown for so long that idle machines may be released. */
export function isLongBlind({
  picture: { demand },
  settings,
  now,
}: Tick<Pick<Settings, "max_blind_minutes">>): boolean {
  return demand.failingSince !== null && minutesSince(demand.failingSince, now) >= settings.max_blind_minutes;
}

/** Returns why the instance needs a diagnosis, or null when nothing is amiss. */
function suspicion(instance: Instance, tick: Tick<Uses>): Suspicion | null {
  const { settings, now, picture } = tick;
  if (instance.state === "unconfirmed" || instance.state === "destroying") return null;
  if (instance.state === "stopped")
    return stoppedByItself(instance)
      ? { code: "stopped_by_itself", reason: "It stopped, and we did not ask." }
      : null;
  const { container, startError } = providerStatus(instance);
  if (TROUBLED.includes(container))
    return { code: container, reason: `vast.ai reports it ${instance.vastStatus}.` };
  const reported = supervisorTrouble(instance, now);
  if (reported) return reported;
  if (isStarting(instance)) {
    if (startError) return { code: "start_error", reason: "vast.ai reports an error." };
    if (willNeverStart(instance)) return { code: "abandoned", reason: "vast.ai means it to be stopped." };
    if (startupHasFailed(instance, settings, now))
      return { code: "startup_overdue", reason: "Its start-up has run out of time." };
    const deadline = stageDeadline(instance, settings);
    if (deadline && deadline <= now)
      return {
        code: `late:${instance.state}`,
        reason: `It missed the deadline of the ${instance.state} stage.`,
      };
  }
  if (isTunnelBroken(instance, settings, now)) return { code: "tunnel_down", reason: "Its tunnel is down." };
  if (isLongBlind(tick)) return { code: "long_blind", reason: "Demand has been unknown for too long." };
  if (!picture.demand.stale && isInService(instance)) {
    if (isSilent(instance)) return { code: "silent", reason: "The queue no longer hears from it." };
    if (isFailingJobs(instance)) return { code: "failing_jobs", reason: "It fails every job." };
    const settled = minutesSince(instance.readyAt ?? now, now) >= settings.stuck_worker_minutes;
    if (settled && instance.completedLast15m === 0 && (instance.jobsHeld ?? 0) > 0)
      return { code: "finishes_nothing", reason: "It holds jobs and finishes none." };
    if (
      instance.jobsHeld === 0 &&
      picture.queueWatch.leftWaitingSeconds >= settings.stuck_worker_minutes * 60
    )
      return { code: "leaves_jobs", reason: "It leaves jobs waiting." };
    if (settled && instance.workerId === null && picture.demand.reading?.workers)
      return { code: "unlisted", reason: "The queue does not list it." };
  }
  const finding = picture.diagnoses.get(instance.id)?.finding;
  return finding === "failed" || finding === "degraded"
    ? { code: "found_trouble", reason: "Its last diagnosis found trouble." }
    : gpuQuestion(instance, tick);
}

/** Asks for a check over SSH before an unsupervised machine is released because vast.ai shows its GPU idle. */
function gpuQuestion(instance: Instance, { reading, now, picture, settings }: Tick<Uses>): Suspicion | null {
  if (!reading || reading.running === 0 || instance.supervised || !isInService(instance)) return null;
  const worker = reading.workers?.find(({ id }) => id === instance.workerId);
  const unnamed = reading.workers === null || worker?.jobsHeld === null;
  const standsStill = (picture.queueWatch.stillSeconds ?? 0) >= settings.stuck_worker_minutes * 60;
  const matters =
    reading.pending === 0 || reading.running === null || isBlocked(picture.queueWatch) || standsStill;
  const seenAtWork = isGpuWorking(instance, now) && msSince(instance.gpuSeenAt ?? now, now) < GPU_RECHECK_MS;
  return unnamed && matters && !seenAtWork
    ? {
        code: "gpu_unseen",
        reason: "Only its GPU can show whether it works, and vast.ai shows no work there.",
      }
    : null;
}

/** Requests a diagnosis of each suspect machine. A missed deadline or a silence alone never causes a destroy. */
export async function investigate(tick: Tick<Uses>): Promise<void> {
  const { settings, picture, now } = tick;
  const recheckMs =
    Math.min(RECHECK_TICKS * settings.tick_seconds, settings.diagnosis_max_age_seconds / 2) * SECOND_MS;
  const wanted = picture.instances.flatMap((instance) => {
    const found = suspicion(instance, tick);
    if (!found) return [];
    const last = picture.findings.get(instance.id);
    const dueMs = found.code === "gpu_unseen" && last?.reachable ? GPU_RECHECK_MS : recheckMs;
    const answered = last?.suspicion === found.code && msSince(last.finishedAt ?? now, now) < dueMs;
    return answered ? [] : { instanceId: instance.id, suspicion: found.code, reason: found.reason };
  });
  if (wanted.length > 0) await requestDiagnoses(tick.ctx, wanted);
}
