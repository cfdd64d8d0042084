import { counted, duration } from "@/server/core/format";
import { type Assessment, assess, type Outlook } from "./assessment";
import { forecastBatches, knownBatches, upcomingBatches } from "./batches";
import { jobsPerHourOf } from "./experience";
import { firstToGo } from "./first-to-go";
import { weighKeeping } from "./keep";
import { waitingJobs } from "./memory";
import { type Batch, jobsDoneBy } from "./schedule";
import { canReturn, scheduleOn, sourcesOf } from "./size";
import { machineSource } from "./supply";
import type { Decision, Machine, Snapshot } from "./types";

const RESTART_CHANCE = 0.5;
/** A machine stays if announced work would fill this share of its time for the next start-up. */
const BUSY_SHARE = 0.5;

/** Whether to stop or destroy a machine that the agent or the operator has chosen to release. */
export function releaseMethod(
  machine: Machine,
  snapshot: Omit<Snapshot, "demand" | "nowMs">,
): "stop" | "destroy" {
  if (machine.phase !== "ready" && machine.phase !== "draining") return "destroy";
  const assessment = assess({ ...snapshot, demand: null, nowMs: 0 });
  const { stopped } = assessment.fleet;
  const serving = assessment.serving.filter(({ id }) => id !== machine.id).length;
  const { choice } = weighKeeping(
    machine,
    Number.MAX_SAFE_INTEGER,
    stoppedRank(serving, stopped.length + 1),
    assessment,
  );
  return choice === "stop" ? "stop" : "destroy";
}

/** A stopped machine's place in the line for work. Some of those ahead will fail to restart, which moves it up. */
function stoppedRank(serving: number, place: number): number {
  return serving + Math.ceil(place * RESTART_CHANCE);
}

export interface Surplus {
  decisions: Decision[];
  /** Why the last idle machine stays, if one does for the work that is expected. */
  keptBecause: string | null;
}

/**
 * Releases the machines that are not worth keeping. While jobs wait it releases none, unless idle workers are
 * leaving those jobs. `extra` is the number of machines that are only there on trial as replacements.
 */
export function releaseSurplus(outlook: Outlook, spared: ReadonlySet<number>, extra: number): Surplus {
  const { fleet, policy, demand } = outlook;
  const surplus: Surplus = { decisions: [], keptBecause: null };
  if (waitingJobs(demand) > 0 && !demand.blocked) return surplus;
  const candidates = releasable(outlook).filter((machine) => !machine.spared && !spared.has(machine.id));
  if (candidates.length === 0) return surplus;

  const machinesFor = (expected: Batch[]): number =>
    demand.blocked ? 1 : machinesForWorkInSight(outlook, expected);
  const inSight = machinesFor(forecastBatches(outlook));
  const forKnownWork = policy.maxIdleMinutes === null ? inSight : machinesFor([]);
  const least = Math.max(policy.minInstances, demand.blocked ? 0 : machinesKeptBusy(outlook));
  // About half of the machines needed for the work in sight will be busy when new work comes.
  const occupied = Math.floor(inSight / 2);
  let serving = outlook.serving.length - extra;
  let stopped = fleet.stopped.length;
  for (const machine of candidates) {
    const overdue = policy.maxIdleMinutes !== null && machine.idleMinutes >= policy.maxIdleMinutes;
    // A forecast keeps no machine past the limit on idling.
    const floor = Math.max(least, overdue ? forKnownWork : inSight);
    if (serving <= floor) continue;
    const keeping = weighKeeping(machine, serving - occupied, stoppedRank(serving - 1, stopped + 1), outlook);
    const kept = keeping.choice === "keep" && !overdue && !demand.blocked;
    if (kept) {
      surplus.keptBecause ??= `An idle one stays: ${keeping.reason()}.`;
      continue;
    }
    const why = demand.blocked
      ? "the waiting work is blocked, which holds one machine"
      : overdue
        ? `it has been idle for ${duration(machine.idleMinutes)}, and the limit is ${duration(policy.maxIdleMinutes ?? 0)}`
        : keeping.reason();
    const stop = keeping.choice === "stop" && !overdue && (machine.phase === "ready" || machine.restarting);
    const reason = `The work in sight needs ${counted(floor, "machine")} of ${serving}: ${why}.`;
    surplus.decisions.push({
      kind: stop ? "stop" : "destroy",
      machineId: machine.id,
      cause: "surplus",
      reason,
    });
    serving -= 1;
    stopped += Number(stop);
  }
  return surplus;
}

function machinesForWorkInSight(outlook: Outlook, expected: Batch[]): number {
  const { experience, serving } = outlook;
  const batches = [...knownBatches(outlook, 2 * experience.startupMinutes), ...expected];
  const schedule = scheduleOn(batches, sourcesOf([], outlook));
  let count = 0;
  for (const machine of serving) {
    if (schedule.lateJobs() < 0.5) break;
    schedule.add(machineSource(machine, experience));
    count += 1;
  }
  return count;
}

/**
 * How many machines the announced work will keep busy. Keeping them is nearly free, as that work is paid for
 * anyway.
 */
function machinesKeptBusy(outlook: Outlook): number {
  const { experience, fleet, demand } = outlook;
  const minutes = experience.startupMinutes;
  const batches = upcomingBatches(outlook, minutes);
  let jobsPerHour = demand.ownJobsPerHour;
  let count = 0;
  for (const machine of fleet.ready) {
    const more = jobsPerHourOf(machine, experience);
    const jobs = jobsDoneBy(batches, jobsPerHour + more, minutes) - jobsDoneBy(batches, jobsPerHour, minutes);
    if (jobs < (BUSY_SHARE * more * minutes) / 60) break;
    jobsPerHour += more;
    count += 1;
  }
  return count;
}

/** The machines that are starting, idle, or busy only with work that follows capacity, in the order of release. */
function releasable(outlook: Outlook): Machine[] {
  const isFree = ({ jobsHeld }: Machine): boolean =>
    jobsHeld === 0 || (jobsHeld !== null && outlook.demand.running === 0);
  return firstToGo(outlook).filter(
    (machine) =>
      !machine.held && (machine.phase === "starting" || (machine.phase === "ready" && isFree(machine))),
  );
}

/** Destroys the stopped machines whose disks are no longer worth their price. */
export function expireStopped(assessment: Assessment): Decision[] {
  const { fleet, policy } = assessment;
  const decisions: Decision[] = [];
  let place = 0;
  for (const machine of fleet.stopped) {
    if (machine.held) continue;
    const rank = stoppedRank(assessment.serving.length, place + 1);
    if (weighKeeping(machine, rank, rank, assessment).choice === "stop") {
      place += 1;
      continue;
    }
    const reason = `Stopped for ${duration(machine.minutesInPhase)} (the limit is ${duration(policy.maxStoppedHours * 60)}), and not likely to be needed before its disk has cost more than a new rental.`;
    decisions.push({ kind: "destroy", machineId: machine.id, cause: "expired", reason });
  }
  return decisions;
}

/** Destroys up to `count` stopped machines that cannot be restarted, to make room under the caps for new ones. */
export function clearUnusable(outlook: Outlook, count: number): Decision[] {
  const unusable = outlook.fleet.stopped.filter((machine) => !machine.held && !canReturn(machine, outlook));
  const reason = `It cannot be started, and the caps leave no room for ${counted(count, "machine")} that the work needs.`;
  return unusable
    .slice(-count)
    .map(({ id }) => ({ kind: "destroy", machineId: id, cause: "expired", reason }));
}
