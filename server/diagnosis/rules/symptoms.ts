import { latest, MINUTE_MS, minutesSince } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { isFailingJobs } from "@/server/health/condition";
import { queueLine } from "../evidence/report";
import type { Evidence } from "../evidence/types";
import { isRunning, upMinutes } from "../probes/processes";
import { isCertain, type Match } from "../signatures/all";
import { explained, type Ruling, ruling } from "./ruling";

/** How long an error with no symptom still counts. */
const TROUBLE_MINUTES = 5;

/** A script may call `/running` just before it launches the worker. */
const LAUNCH_MINUTES = 2;

/** A queue goes on calling a worker alive for about this long after it has died. */
const HEARTBEAT_MINUTES = 5;

/** `matches` is best first. */
type Rule = (evidence: Evidence, matches: Match[]) => Ruling | null;

/** A host may restart a container between two listings, and its script then goes through every stage again. */
const startingAgain: Rule = ({ host, missingProcesses, instance, settings, now }, matches) => {
  const { readyAt, workerSeenAt } = instance;
  const processes = host?.processes ?? [];
  if (!readyAt || missingProcesses?.length === 0 || matches.some((match) => match.fatal && isCertain(match)))
    return null;
  const up = upMinutes(processes);
  const settingUp = settings.setup_processes.some((names) => isRunning(processes, names));
  // Count from the last sign of work, or a container that keeps restarting would never run out of time.
  const awayMinutes = minutesSince(latest(readyAt, workerSeenAt ?? readyAt), now);
  const restarted = up + LAUNCH_MINUTES < minutesSince(readyAt, now) && up < awayMinutes + HEARTBEAT_MINUTES;
  if (!settingUp || !restarted || awayMinutes >= settings.max_startup_minutes) return null;

  const summary = "Its container has restarted, and is going through its start-up again.";
  const text = `its oldest process has run for ${duration(up)}`;
  return ruling("starting", { cause: "restarted", summary }, [{ source: "processes", text }]);
};

const processGone: Rule = (evidence, [match]) => {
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
    queueLine(evidence),
  ];
  if (measures.sawWorker || corroborated) return explained("failed", symptom, shown, match);
  return queue && status ? null : ruling("degraded", symptom, shown);
};

const silent: Rule = (evidence, matches) => {
  const { queue, settings, movement } = evidence;
  if (queue?.alive !== false) return null;
  const summary = `The queue has not heard from it for ${duration(queue.silentMinutes)}.`;
  const symptom = { cause: "silent", summary, shared: true, rebootHelps: true };
  const lines = [queueLine(evidence)];

  const sinceMs = minutesAgoMs(evidence, queue.silentMinutes + HEARTBEAT_MINUTES);
  const recent = matches.filter((match) => isCertain(match, sinceMs));
  const match = recent.find((each) => each.silences) ?? recent[0];

  // An outage may pass and a restart may end, but a machine must not bill for ever while we wait.
  const atWork = movement.moving || evidence.lines.lastSuccessMs >= minutesAgoMs(evidence, TROUBLE_MINUTES);
  const patience = Math.max(
    settings.silent_worker_minutes,
    atWork && !match ? settings.max_startup_minutes : 0,
  );
  if (queue.silentMinutes >= patience || (match && !match.shared)) {
    return explained("failed", symptom, lines, match ?? matches[0]);
  }
  return match
    ? explained("degraded", symptom, lines, match)
    : { ...ruling("unknown", symptom, lines), open: !atWork };
};

const failing: Rule = (evidence, [match]) => {
  if (!isFailing(evidence)) return null;
  const summary = `It has failed its last ${counted(evidence.instance.failureStreak, "job")}.`;
  const symptom = { cause: "failing_jobs", summary, shared: true, rebootHelps: true };
  // Storage may be away only briefly, so without a clear fault wait until no job has finished for 15 minutes.
  const ownFault = match !== undefined && isCertain(match) && (match.fatal || !match.shared);
  const certain = ownFault || (evidence.instance.blame !== null && evidence.queue?.completedLast15m === 0);
  return explained(certain ? "failed" : "degraded", symptom, [queueLine(evidence)], match);
};

const hung: Rule = ({ status, movement, settings, queue }, [match]) => {
  if (!status || queue?.jobsHeld === 0) return null;
  const minutes = Math.max(movement.stillMinutes, movement.moving ? 0 : status.gpuBlockedMinutes);
  if (minutes < settings.stuck_worker_minutes) return null;

  const summary = `It holds jobs, and none has advanced for ${duration(minutes)}.`;
  const still = { source: "status", text: `no ${status.stepName} finished in ${duration(minutes)}` };
  return explained("failed", { cause: "daemon_hung", summary, rebootHelps: true }, [still], match);
};

const troubled: Rule = (evidence, matches) => {
  // Only recent errors count, because an idle worker logs nothing to show that an outage has passed.
  const match = matches.find((each) => isCertain(each, minutesAgoMs(evidence, TROUBLE_MINUTES)));
  if (!match || evidence.movement.moving) return null;
  return ruling("degraded", match, [...match.lines, queueLine(evidence)]);
};

/** The checks for a machine that was ready. The first that returns a ruling decides. */
export const SYMPTOMS: readonly Rule[] = [startingAgain, processGone, silent, failing, hung, troubled];

function isLaunching({ instance: { readyAt, workerSeenAt }, now, settings }: Evidence): boolean {
  if (readyAt === null || (workerSeenAt !== null && workerSeenAt >= readyAt)) return false;
  return minutesSince(readyAt, now) < Math.min(LAUNCH_MINUTES, settings.silent_worker_minutes);
}

export function isFailing({ queue, instance }: Evidence): boolean {
  return queue !== null && isFailingJobs(instance);
}

function minutesAgoMs({ now }: Evidence, minutes: number): number {
  return now.getTime() - minutes * MINUTE_MS;
}
