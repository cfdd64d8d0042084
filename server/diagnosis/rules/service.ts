import { MINUTE_MS, minutesSince } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { isFailingJobs } from "@/server/fleet/health";
import { queueLine } from "../evidence/report";
import type { Evidence, Line } from "../evidence/types";
import { hasWork } from "../probes/status";
import { isCertain, type Match, matchSignatures } from "../signatures/all";
import { daemonHung } from "../signatures/daemon-hung";
import { explained, type Verdict, verdict } from "./verdict";

/** The last of ten claimed proofs can wait this long, and the first loads its parameters. */
const FIRST_RESULT_MINUTES = 25;

/** How long an error with no symptom still counts. */
const TROUBLE_MINUTES = 5;

/** A script may call `/running` just before it launches the worker. */
const LAUNCH_MINUTES = 2;

type Rule = (evidence: Evidence, match: Match | undefined) => Verdict | null;

/** Rule 4: this is `healthy` whatever else is seen, with or without SSH. */
export function judgeCompleting(evidence: Evidence): Verdict | null {
  const { queue, movement, instance, missingProcesses } = evidence;
  if (queue?.alive === false || isFailing(evidence)) return null;
  const ready = instance.readyAt !== null;
  // After a restart, the queue's count is still that of the run before.
  const completed = ready ? (queue?.completedLast15m ?? 0) : 0;
  if (completed > 0) {
    const summary = `It is completing its jobs: ${completed} in the last 15 minutes.`;
    return verdict("healthy", { cause: "working", summary }, [fromQueue(evidence)]);
  }
  // A benchmark finishes jobs too, but without the rest of the worker.
  const isWorker = ready || missingProcesses?.length === 0;
  if (!isWorker || !movement.completing || !movement.progress) return null;
  const summary = "It is completing its jobs, by its own count.";
  return verdict("healthy", { cause: "working", summary }, [movement.progress.line]);
}

/** A machine that was ready, and is not seen to complete jobs. A symptom decides; a log line alone never does. */
export function judgeService(evidence: Evidence): Verdict {
  const [match] = matchSignatures(evidence);
  for (const rule of [processGone, silent, failing, hung, troubled]) {
    const found = rule(evidence, match);
    if (found) return found;
  }
  return quiet(evidence);
}

const processGone: Rule = (evidence, match) => {
  const { missingProcesses, measures, lines, queue, status, settings } = evidence;
  if (!missingProcesses?.length) return null;
  // Names that were never seen running may not be this image's, or may be about to be launched.
  if (!measures.sawWorker && (!lines.recognised || isLaunching(evidence))) return null;
  const nothingRuns = !queue && !status && missingProcesses.length === settings.worker_processes.length;
  const corroborated = queue?.alive === false || isFailing(evidence) || match !== undefined || nothingRuns;

  const names = missingProcesses.map((name) => name.split("|")[0]).join(" and ");
  const symptom = { cause: "worker_down", summary: `It is no longer running ${names}.`, rebootHelps: true };
  const shown = [
    { source: "processes", text: `not running: ${missingProcesses.join(", ")}` },
    fromQueue(evidence),
  ];
  if (measures.sawWorker || corroborated) return explained("failed", symptom, shown, match);
  return queue && status ? null : verdict("degraded", symptom, shown);
};

const silent: Rule = (evidence, match) => {
  const { queue, settings } = evidence;
  if (queue?.alive !== false) return null;
  const summary = `The queue has not heard from it for ${duration(queue.silentMinutes)}.`;
  const symptom = { cause: "silent", summary, shared: true, rebootHelps: true };
  const lines = [fromQueue(evidence)];

  // An outage of the tunnel or the database may pass, but a machine must not bill for ever while we wait.
  const hopeless = queue.silentMinutes >= settings.silent_worker_minutes;
  const ownFault = match && !match.shared && isCertain(match);
  if (hopeless || ownFault) return explained("failed", symptom, lines, match);
  return match
    ? explained("degraded", symptom, lines, match)
    : { ...verdict("unknown", symptom, lines), open: true };
};

const failing: Rule = (evidence, match) => {
  if (!isFailing(evidence)) return null;
  const summary = `It has failed its last ${counted(evidence.instance.failureStreak, "job")}.`;
  const symptom = { cause: "failing_jobs", summary, shared: true, rebootHelps: true };
  const certain = match !== undefined || evidence.queue?.completedLast15m === 0;
  return explained(certain ? "failed" : "degraded", symptom, [fromQueue(evidence)], match);
};

const hung: Rule = (evidence, match) => {
  const { status, movement, settings, queue } = evidence;
  if (!status || !hasWork(status) || queue?.jobsHeld === 0) return null;
  // A partition takes seconds on the GPU, so one look can be enough.
  const gpuMinutes = Math.min(...status.gpu_workers.map((worker) => (worker.busy_secs ?? Infinity) / 60));
  const gpuStuck = Number.isFinite(gpuMinutes) && status.synthesis.active === 0 && !movement.moving;
  const minutes = Math.max(movement.stillMinutes, gpuStuck ? gpuMinutes : 0);
  if (minutes < settings.stuck_worker_minutes) return null;

  const summary = `It holds jobs, and none has advanced for ${duration(minutes)}.`;
  const still = { source: "status", text: `no partition finished in ${duration(minutes)}` };
  return explained("failed", { ...daemonHung, summary }, [still], match);
};

const troubled: Rule = (evidence, match) => {
  if (!match || !isCertain(match) || evidence.movement.moving) return null;
  // An idle worker logs nothing that would overtake the errors of an outage that has passed.
  const sinceMs = evidence.now.getTime() - TROUBLE_MINUTES * MINUTE_MS;
  if (match.lines.every((line) => line.atMs !== undefined && line.atMs < sinceMs)) return null;
  return verdict("degraded", match, [...match.lines, fromQueue(evidence)]);
};

/** Nothing is seen to be wrong. Is anything seen to be right? */
function quiet(evidence: Evidence): Verdict {
  const { queue, status, instance, now, missingProcesses, measures } = evidence;
  const lines = [fromQueue(evidence)];
  const healthy = (cause: string, summary: string): Verdict => verdict("healthy", { cause, summary }, lines);

  if (status && hasWork(status)) return healthy("working", "Its daemon is at work on a job.");
  if (queue && !queue.jobsHeld) {
    return healthy(
      "idle",
      instance.cordoned ? "It is alive, and cordoned." : "It is alive, with no job in hand.",
    );
  }
  if (queue && minutesSince(instance.readyAt ?? now, now) < FIRST_RESULT_MINUTES) {
    return healthy("working", "It is alive, and at work on its first jobs.");
  }
  if (!queue && (status || (missingProcesses?.length === 0 && measures.sawWorker))) {
    return healthy("alive", "Its worker is running. The queue says nothing of it.");
  }
  const summary = queue
    ? `It holds ${counted(queue.jobsHeld ?? 0, "job")} and has finished none in 15 minutes. Nothing shows why.`
    : "Neither the queue nor the machine shows whether it works.";
  return { ...verdict("unknown", { cause: "no_evidence", summary }, lines), open: true };
}

function isLaunching({ instance: { readyAt, workerSeenAt }, now, settings }: Evidence): boolean {
  if (readyAt === null || (workerSeenAt !== null && workerSeenAt >= readyAt)) return false;
  return minutesSince(readyAt, now) < Math.min(LAUNCH_MINUTES, settings.silent_worker_minutes);
}

function isFailing({ queue, instance }: Evidence): boolean {
  return queue !== null && isFailingJobs(instance);
}

function fromQueue(evidence: Evidence): Line {
  return { source: "queue", text: queueLine(evidence) };
}
