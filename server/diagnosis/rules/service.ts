import { minutesSince } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import { queueLine } from "../evidence/report";
import type { Evidence } from "../evidence/types";
import { matchSignatures } from "../signatures/all";
import { type Ruling, ruling } from "./ruling";
import { isFailing, SYMPTOMS } from "./symptoms";

/** A worker's first result can take this long, because it loads its parameters and may claim ten jobs at once. */
const FIRST_RESULT_MINUTES = 25;

/** A machine that is completing its jobs is `healthy`, whatever else is seen and even without SSH. */
export function ruleOnCompleting(evidence: Evidence): Ruling | null {
  const { queue, movement, instance, missingProcesses } = evidence;
  if (queue?.alive === false || isFailing(evidence)) return null;
  const ready = instance.readyAt !== null;
  // After a restart, the queue's count is still that of the run before.
  const completed = ready ? (queue?.completedLast15m ?? 0) : 0;
  if (completed > 0) {
    const summary = `It is completing its jobs: ${completed} in the last 15 minutes.`;
    return ruling("healthy", { cause: "working", summary }, [queueLine(evidence)]);
  }
  // A benchmark finishes jobs too, so count them only when the machine is ready or all worker processes run.
  const isWorker = ready || missingProcesses?.length === 0;
  if (!isWorker || !movement.completing || !movement.progress) return null;
  const summary = "It is completing its jobs, by its own count.";
  return ruling("healthy", { cause: "working", summary }, [movement.progress.line]);
}

/** Rules on a machine that was ready and is not seen to complete jobs. A log line alone never makes it `failed`. */
export function ruleOnService(evidence: Evidence): Ruling {
  const matches = matchSignatures(evidence);
  for (const rule of SYMPTOMS) {
    const found = rule(evidence, matches);
    if (found) return found;
  }
  return quiet(evidence);
}

/** Rules on a machine with no symptom: `healthy` if something shows that it is, and otherwise `unknown`. */
function quiet(evidence: Evidence): Ruling {
  const { queue, status, instance, now, missingProcesses, measures, supervisor } = evidence;
  const lines = [queueLine(evidence)];
  const healthy = (cause: string, summary: string): Ruling => ruling("healthy", { cause, summary }, lines);

  if (status?.hasWork) return healthy("working", "Its daemon is at work on a job.");
  if (queue?.jobsHeld === null) return healthy("alive", "It is alive. The queue does not say what it holds.");
  if (queue?.jobsHeld === 0) {
    return healthy(
      "idle",
      instance.cordoned ? "It is alive, and cordoned." : "It is alive, with no job in hand.",
    );
  }
  if (queue && minutesSince(instance.readyAt ?? now, now) < FIRST_RESULT_MINUTES) {
    return healthy("working", "It is alive, and at work on its first jobs.");
  }
  const runs = supervisor?.state === "ready" || (missingProcesses?.length === 0 && measures.sawWorker);
  if (!queue && (status || runs)) {
    return healthy("alive", "Its worker is running. The queue says nothing of it.");
  }
  const summary = queue
    ? `It holds ${counted(queue.jobsHeld ?? 0, "job")} and has finished none in 15 minutes. Nothing shows why.`
    : "Neither the queue nor the machine shows whether it works.";
  return { ...ruling("unknown", { cause: "no_evidence", summary }, lines), open: true };
}
