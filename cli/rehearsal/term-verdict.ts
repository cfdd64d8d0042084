import { duration } from "@/server/core/format";
import type { DemandReading } from "@/server/demand/types";
import type { Result } from "@/server/setup/readiness/check";
import type { WorkerStatus } from "@/sim/machines/local";

export type Counts = Pick<DemandReading, "pending" | "running" | "completedLast15m">;

const HANDLE_TERM =
  "On TERM it must take no new job, finish the one in hand, and then exit. docs/workers.md shows how for each queue.";
const UNTOLD = "The worker ended by itself on TERM, but the queue does not show whether it finished its job.";

export const VERDICTS = {
  finished: { status: "pass", message: "The worker finishes its job on TERM." },
  died: {
    status: "fail",
    message:
      "The worker does not finish its job on TERM: the signal kills it. Releasing a machine would lose a job.",
    fix: HANDLE_TERM,
  },
  abandoned: {
    status: "fail",
    message:
      "The worker does not finish its job on TERM: it exited, and the queue still shows the job as running.",
    fix: HANDLE_TERM,
  },
  stillRunning: {
    status: "warn",
    message:
      "The worker has not ended a minute after TERM. Unless its job takes that long, it ignores the signal.",
    fix: HANDLE_TERM,
  },
  uncounted: {
    status: "warn",
    message:
      "Whether the worker finishes its job on TERM cannot be checked: the queue does not count running jobs.",
    fix: "Have the queue report `running`, and rehearse again.",
  },
  shared: { status: "warn", message: UNTOLD, fix: "Rehearse on a queue that no other worker serves." },
  unclear: {
    status: "warn",
    message: UNTOLD,
    fix: "It may have handed the job back. Rehearse again, and add no jobs while the check runs.",
  },
} satisfies Record<string, Result>;

/** Reports a worker that exited before the check. The likeliest cause is a mistyped command. */
export function crashed({ exit_status, logPath }: WorkerStatus): Result {
  const message = `The worker exited by itself, with status ${exit_status}, before it could be checked.`;
  return { status: "fail", message, fix: `Its output is on its machine's page, and in ${logPath}.` };
}

export function outlasted(minutes: number): Result {
  const message = `The worker finishes its job on TERM, by all signs: it went on for ${duration(minutes)}, and then ended by itself.`;
  return { status: "pass", message };
}

interface Readings {
  /** The queue's counts while a worker held a job, and after every worker had ended. */
  before: Counts;
  after: Counts | null;
  heldByOthers: number;
}

/**
 * Judges from the queue whether workers that ended on TERM finished their jobs. A finished job leaves the
 * queue, while a dropped one stays as running or waiting.
 */
export function verdictFromQueue({ before, after, heldByOthers }: Readings): Result {
  if (heldByOthers > 0) return VERDICTS.shared;
  if (after?.running == null) return VERDICTS.unclear;
  if (after.running > 0) return VERDICTS.abandoned;
  const hasLeft = after.pending < before.pending + (before.running ?? 0);
  const isCounted = (after.completedLast15m ?? 0) > (before.completedLast15m ?? Infinity);
  return hasLeft || isCounted ? VERDICTS.finished : VERDICTS.unclear;
}
