import { counted, duration } from "@/server/core/format";
import { RESTART_CHANCE, weighKeeping } from "./keep";
import { assess, type Outlook, type Situation } from "./situation";
import type { Decision, Machine, Snapshot } from "./types";

/** How to give up a machine that someone has decided to give up. */
export function releaseMethod(
  machine: Machine,
  snapshot: Omit<Snapshot, "demand" | "nowMs">,
): "stop" | "destroy" {
  if (machine.phase !== "ready" && machine.phase !== "draining") return "destroy";
  const situation = assess({ ...snapshot, demand: null, nowMs: 0 });
  const { ready, starting, stopped } = situation.fleet;
  const serving = [...ready, ...starting].filter(({ id }) => id !== machine.id).length;
  const { choice } = weighKeeping(
    machine,
    Number.MAX_SAFE_INTEGER,
    stoppedRank(serving, stopped.length + 1),
    situation,
  );
  return choice === "stop" ? "stop" : "destroy";
}

/** Not every stopped machine can be started when it is wanted, so each is called on sooner than its place says. */
function stoppedRank(serving: number, place: number): number {
  return serving + Math.ceil(place * RESTART_CHANCE);
}

export interface Surplus {
  decisions: Decision[];
  /** Why the last idle machine stays, if one does for the work that is expected. */
  keptBecause: string | null;
}

/** Releases what is not worth keeping, down to `floor` machines. Only for when no job waits (rule 3). */
export function releaseSurplus(outlook: Outlook, floor: number, spared: ReadonlySet<number>): Surplus {
  const { fleet, policy, demand } = outlook;
  const surplus: Surplus = { decisions: [], keptBecause: null };
  let serving = fleet.ready.length + fleet.starting.length;
  let stopped = fleet.stopped.length;
  for (const machine of releasable(outlook)) {
    if (serving <= floor) break;
    if (spared.has(machine.id)) continue;
    const verdict = weighKeeping(machine, serving, stoppedRank(serving - 1, stopped + 1), outlook);
    const overdue = policy.maxIdleMinutes !== null && machine.idleMinutes >= policy.maxIdleMinutes;
    const kept = verdict.choice === "keep" && !overdue && !demand.blocked;
    if (kept) {
      surplus.keptBecause ??= verdict.reason();
      continue;
    }
    const why = demand.blocked
      ? "the waiting work is blocked, which holds one machine"
      : overdue
        ? `it has been idle for ${duration(machine.idleMinutes)}, and the limit is ${duration(policy.maxIdleMinutes ?? 0)}`
        : verdict.reason();
    const stop = verdict.choice === "stop" && !overdue && (machine.phase === "ready" || machine.restarting);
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

/** In the order in which they go: starting, then idle, then those that hold only proofshare work; dearest first. */
function releasable({ fleet, demand }: Outlook): Machine[] {
  const idle = fleet.ready.filter((machine) => machine.jobsHeld === 0);
  const busy = demand.running === 0 ? fleet.ready.filter((machine) => machine.jobsHeld) : [];
  return [...busy, ...idle, ...fleet.starting].filter((machine) => !machine.held).reverse();
}

/** Destroys the stopped machines whose disks are no longer worth their price. */
export function expireStopped(situation: Situation, spared: ReadonlySet<number>): Decision[] {
  const { fleet, policy } = situation;
  const serving = fleet.ready.length + fleet.starting.length;
  const decisions: Decision[] = [];
  let place = 0;
  for (const machine of fleet.stopped) {
    if (machine.held || spared.has(machine.id)) continue;
    const rank = stoppedRank(serving, place + 1);
    if (weighKeeping(machine, rank, rank, situation).choice === "stop") {
      place += 1;
      continue;
    }
    const reason = `Stopped for ${duration(machine.minutesInPhase)} (the limit is ${duration(policy.maxStoppedHours * 60)}), and not likely to be needed before its disk has cost more than a new rental.`;
    decisions.push({ kind: "destroy", machineId: machine.id, cause: "expired", reason });
  }
  return decisions;
}
