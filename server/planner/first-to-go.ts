import type { Assessment } from "./assessment";
import type { Machine } from "./types";

/**
 * The machines that are not already on their way out, in the order in which they go, whatever the reason for
 * shrinking: unfit, stopped, starting, idle, and then working. Among equals the dearest per job goes first, and
 * those that someone holds go last.
 */
export function firstToGo({ fleet }: Pick<Assessment, "fleet">): Machine[] {
  const ready = fleet.ready.toReversed().sort((a, b) => workInHand(a) - workInHand(b));
  const others = [...fleet.starting, ...fleet.stopped, ...fleet.unfit].reverse();
  return [...others, ...ready].sort((a, b) => Number(a.held) - Number(b.held));
}

/** Ranks a machine by how likely it is to hold a job. If the queue does not say, an idle GPU is the best sign. */
function workInHand({ jobsHeld, idleMinutes }: Machine): number {
  if (jobsHeld === null) return idleMinutes > 0 ? 1 : 2;
  return jobsHeld === 0 ? 0 : 3;
}
