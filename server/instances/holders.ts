import { msSince, SECOND_MS } from "@/server/core/clock";
import { isInService } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import { GPU_LAG_MINUTES, gpuIdleMinutes, isGpuWorking } from "./gpu";

/**
 * How long a GPU must be seen idle to settle that its machine is. It takes longer when the queue counts more
 * running jobs than there are working GPUs, since one of those jobs may be in a stretch that needs only the CPU.
 */
const PATIENCE_MINUTES = { jobsAccountedFor: 4, someGpuWorks: 10, noGpuWorks: 60 };

/** The time that an idle worker needs to hear of its drain and end. */
const TIME_TO_END = { seconds: 30, ticks: 10 };

/** Draining the wrong supervised machine harms no job, so a short tick shortens the wait for GPU figures too. */
const MAX_LAG_TICKS = 6;

/** `seems_idle` is a guess. It is good enough for cost reports, and for a drain that lets a job finish. */
export type Presumption = "busy" | "seems_idle" | "idle";

/** Estimates what each machine in service is doing, where the queue does not say. */
export function presumeHolders(
  instances: readonly Instance[],
  reading: DemandReading,
  tickSeconds: number,
  now: Date,
): Map<number, Presumption> {
  const unnamed = instances.filter((each) => isUnnamed(each, reading));
  const named = reading.workers?.reduce((sum, { alive, jobsHeld }) => sum + ((alive && jobsHeld) || 0), 0);
  const jobs = reading.running === null ? null : Math.max(0, reading.running - (named ?? 0));
  const workingGpus = unnamed.filter((each) => isGpuWorking(each, now)).length;
  const likeliest = new Set(byLikelihood(unnamed, tickSeconds, now).slice(0, jobs ?? undefined));
  // Jobs that wait and run while no GPU works are most likely jobs that need none.
  const gpusTell = jobs === null || workingGpus > 0 || reading.pending === 0;

  const presume = (instance: Instance): Presumption => {
    const idleMinutes = gpuIdleMinutes(instance, now);
    if (gpusTell && idleMinutes !== null && idleMinutes >= patienceMinutes(jobs, workingGpus))
      return instance.supervised ? "seems_idle" : "idle";
    // With nothing at all to go by, only a drain can show whether it works.
    const isBlind = jobs === null && idleMinutes === null;
    if (isBlind && instance.supervised && reading.pending === 0) return "seems_idle";
    return likeliest.has(instance) ? "busy" : "seems_idle";
  };
  return new Map(unnamed.map((instance) => [instance.id, presume(instance)]));
}

/**
 * Whether the queue does not say what this machine holds. One that is missing from a list of workers may be there under
 * another name, so it counts only if it has a supervisor.
 */
export function isUnnamed(instance: Instance, { workers }: Pick<DemandReading, "workers">): boolean {
  const isUnmatched = workers !== null && instance.workerId === null;
  return isInService(instance) && instance.jobsHeld === null && (instance.supervised || !isUnmatched);
}

/** Whether the machine seems idle and has a supervisor, which lets a job finish if that guess is wrong. */
export function isSafeToDrain(instance: Instance, tickSeconds: number, now: Date): boolean {
  if (!instance.supervised || instance.jobsHeld !== null) return false;
  // GPU figures lag, so for a while a working GPU cannot be told from one that has just stopped.
  const lagSeconds = Math.min(GPU_LAG_MINUTES * 60, MAX_LAG_TICKS * tickSeconds);
  return instance.idleSeconds > (isGpuWorking(instance, now) ? lagSeconds : 0);
}

function patienceMinutes(jobs: number | null, workingGpus: number): number {
  if (workingGpus >= (jobs ?? 0)) return PATIENCE_MINUTES.jobsAccountedFor;
  return workingGpus > 0 ? PATIENCE_MINUTES.someGpuWorks : PATIENCE_MINUTES.noGpuWorks;
}

/**
 * Sorts by the chance of holding a job: a working GPU, then a worker slow to end for its drain, then the least idle.
 */
function byLikelihood(instances: readonly Instance[], tickSeconds: number, now: Date): Instance[] {
  const timeToEndMs = Math.min(TIME_TO_END.seconds, TIME_TO_END.ticks * tickSeconds) * SECOND_MS;
  const isSlowToEnd = ({ supervised, drainHoldsAt }: Instance): boolean =>
    supervised && drainHoldsAt !== null && msSince(drainHoldsAt, now) >= timeToEndMs;
  return instances.toSorted(
    (a, b) =>
      Number(isGpuWorking(b, now)) - Number(isGpuWorking(a, now)) ||
      Number(isSlowToEnd(b)) - Number(isSlowToEnd(a)) ||
      a.idleSeconds - b.idleSeconds ||
      a.id - b.id,
  );
}
