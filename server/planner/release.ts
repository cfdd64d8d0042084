import { counted, duration } from "@/server/core/format";
import { canReturn } from "./additions";
import { sum } from "./arithmetic";
import { assess, type Outlook } from "./assessment";
import { firstToGo } from "./first-to-go";
import { waitingJobs } from "./memory";
import { type Choice, cheapestFleet } from "./size";
import { isWorthStopping } from "./stopping";
import { machineSource } from "./supply";
import type { Decision, Machine, Snapshot } from "./types";

/** Whether to stop or destroy a machine that the agent or the operator has chosen to release. */
export function releaseMethod(
  machine: Machine,
  snapshot: Omit<Snapshot, "demand" | "nowMs">,
): "stop" | "destroy" {
  if (machine.phase !== "ready" && machine.phase !== "draining") return "destroy";
  const assessment = assess({ ...snapshot, demand: null, nowMs: 0 });
  const others = [...assessment.serving, ...assessment.fleet.stopped].filter(({ id }) => id !== machine.id);
  return isWorthStopping(machine, others.length, assessment) ? "stop" : "destroy";
}

export interface Surplus {
  decisions: Decision[];
  /** Why the idle machines stay, if they do for the work that is expected. */
  keptBecause: string | null;
}

/**
 * Releases the machines that the cheapest fleet does without. While jobs wait it releases none, unless idle workers
 * are leaving those jobs. A `rival` is only there on trial as a replacement, so it is not counted.
 */
export function releaseSurplus(outlook: Outlook, earners: readonly Machine[], rival?: Machine): Surplus {
  const { policy, demand, experience, fleet } = outlook;
  const none = { decisions: [], keptBecause: null };
  if (waitingJobs(demand) > 0 && !demand.blocked) return none;
  const serving = outlook.serving.filter((machine) => machine !== rival);
  const room = serving.length - Math.max(policy.minInstances, Number(demand.blocked));
  const earning = new Set(earners);
  const free = releasable(outlook).filter((machine) => machine !== rival && !earning.has(machine));
  if (room < 1 || free.length === 0) return none;

  const release = (machines: Machine[], why: string, mayStop: boolean): Surplus => {
    const left = serving.length - machines.length;
    const reason = `The work in sight needs ${counted(left, "machine")} of ${serving.length}: ${why}.`;
    let stopped = fleet.stopped.length;
    const decisions = machines.map((machine): Decision => {
      const hasDisk = machine.phase === "ready" || machine.restarting;
      const stop = mayStop && hasDisk && isWorthStopping(machine, left + stopped, outlook);
      stopped += Number(stop);
      return { kind: stop ? "stop" : "destroy", machineId: machine.id, cause: "surplus", reason };
    });
    return { decisions, keptBecause: null };
  };
  if (demand.blocked)
    return release(free.slice(0, room), "the waiting work is blocked, which holds one machine", true);

  const choose = (candidates: Machine[], knownWorkOnly: boolean): Choice => {
    const leaving = new Set(candidates);
    const lastToGoFirst = [...serving.filter((each) => !leaving.has(each)), ...candidates.toReversed()];
    const sources = lastToGoFirst.map((machine) => machineSource(machine, experience));
    // An idle machine cannot take the jobs that others have claimed, so they keep none past its limit.
    return cheapestFleet(knownWorkOnly ? { ...outlook, demand: { ...demand, running: 0 } } : outlook, {
      fleetAt: (count) => sources.slice(0, sources.length - count),
      limit: Math.min(room, candidates.length),
      knownWorkOnly,
    });
  };
  // A forecast keeps no machine past the limit on idling. Only known work does.
  const limit = policy.maxIdleMinutes ?? Number.POSITIVE_INFINITY;
  const overdue = free.filter((machine) => machine.idleMinutes >= limit);
  const unneeded = overdue.length > 0 ? choose(overdue, true).count : 0;
  if (unneeded > 0)
    return release(overdue.slice(0, unneeded), `it has reached max_idle_minutes (${duration(limit)})`, false);

  const { count, sums } = choose(free, false);
  if (count === 0) return { decisions: [], keptBecause: `An idle one stays: ${sums(count)}.` };
  return release(free.slice(0, count), sums(count), true);
}

/**
 * The machines that are starting, idle, or busy only with work that follows capacity, in the order of release. A
 * running job that no other worker accounts for may be on a machine that still counts as starting, so that one stays.
 */
function releasable(outlook: Outlook): Machine[] {
  const { demand, fleet, experience } = outlook;
  const workers = [...fleet.ready, ...fleet.draining, ...fleet.unfit];
  const hasOwnWorkers = demand.ownJobsPerHour > 0;
  const accountedFor = sum(workers, ({ jobsHeld }) => jobsHeld ?? 1) + Number(hasOwnWorkers);
  // The operator's own workers may hold any number of jobs, which are then not put down to a young start-up.
  const isYoung = ({ restarting, minutesInPhase }: Machine): boolean =>
    !restarting && minutesInPhase < experience.startupMinutes / 2;
  const hasNoJobYet = (machine: Machine): boolean =>
    machine.jobsHeld === 0 || demand.running <= accountedFor || (hasOwnWorkers && isYoung(machine));
  const isFree = ({ jobsHeld }: Machine): boolean =>
    jobsHeld === 0 || (jobsHeld !== null && demand.running === 0);
  return firstToGo(outlook).filter(
    (machine) =>
      !machine.held &&
      !machine.spared &&
      ((machine.phase === "starting" && hasNoJobYet(machine)) ||
        (machine.phase === "ready" && isFree(machine))),
  );
}

/** Destroys up to `count` stopped machines that cannot be restarted, to make room under the caps for new ones. */
export function clearUnusable(outlook: Outlook, count: number): Decision[] {
  const unusable = outlook.fleet.stopped.filter((machine) => !machine.held && !canReturn(machine, outlook));
  const reason = `It cannot be started, and the caps leave no room for ${counted(count, "machine")} that the work needs.`;
  return unusable
    .slice(-count)
    .map(({ id }) => ({ kind: "destroy", machineId: id, cause: "expired", reason }));
}
