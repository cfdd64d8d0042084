import { max } from "date-fns/max";
import { MINUTE_MS, minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Instance } from "@/server/db/types";
import { isOverdue, stageDeadline, startupHasFailed } from "@/server/health/deadlines";
import { workloadNamed } from "@/server/workloads/all";
import type { Evidence, Line } from "../evidence/types";
import { isBusy, isRunning, upMinutes } from "../probes/processes";
import { isCertain, matchSignatures } from "../signatures/all";
import type { Cause } from "../signatures/define";
import { explained, type Ruling, ruling } from "./ruling";

/** SSH can come up before the on-start command has run. */
const LAUNCH_MINUTES = 2;

/** An error is history once the start-up has gone on for this long after it. */
const RECOVERED_MS = 2 * MINUTE_MS;

const DOING: Partial<Record<Instance["state"], string>> = {
  unconfirmed: "waiting for vast.ai to list it",
  loading: "loading",
  benchmark: "running its benchmark",
};

/** Rules on a machine that has not become ready. It can fail while young, or still be starting when old. */
export function ruleOnStartup(evidence: Evidence): Ruling {
  const { settings, now, movement } = evidence;
  const instance = withProgress(evidence.instance, evidence);
  const { moving } = movement;
  const matches = moving ? [] : matchSignatures(evidence);
  const lines = [clockLine(instance, now), ...(movement.progress ? [movement.progress.line] : [])];
  const standing = matches.filter((match) => isCertain(match, instance.progressAt.getTime() - RECOVERED_MS));

  const fatal = standing.find((match) => match.fatal);
  if (fatal) return ruling("failed", fatal, fatal.lines);
  if (!moving && setupHasDied(evidence)) {
    const gone = { source: "processes", text: `none of ${settings.setup_processes.join(", ")} is running` };
    return explained("failed", SETUP_DIED, [...lastLogLine(evidence), gone], matches[0]);
  }
  if (startupHasFailed(instance, settings, now))
    return explained("failed", late(instance, now), lines, matches[0]);
  if (isOverdue(instance, settings, now))
    return explained("degraded", late(instance, now), lines, matches[0]);

  const [trouble] = standing;
  if (trouble) return ruling("degraded", trouble, [...trouble.lines, ...lines]);
  if (!evidence.host && now > (stageDeadline(instance, settings) ?? now)) {
    return { ...ruling("unknown", UNSEEN, [...lastLogLine(evidence), ...lines]), open: true };
  }
  const doing =
    instance.state === "parameters"
      ? workloadNamed(settings.workload).words.isPreparing
      : DOING[instance.state];
  const summary = `It is ${doing ?? "starting"}${moving ? ", and making progress" : ""}.`;
  return ruling("starting", { cause: instance.state, summary }, lines);
}

/** The instance with the progress that this diagnosis measured, which moves its deadlines. */
export function withProgress(instance: Instance, { movement, host, settings }: Evidence): Instance {
  const at = movement.progress?.at ?? instance.progressAt;
  const expectedBytes = settings.worker_download_gb * 1e9;
  const bytes = instance.state === "parameters" && expectedBytes > 0 ? host?.download?.bytes : undefined;
  return {
    ...instance,
    progressAt: max([at, instance.progressAt]),
    progress: bytes ? Math.min(1, bytes / expectedBytes) : instance.progress,
  };
}

const SETUP_DIED: Cause = {
  cause: "setup_died",
  summary: "Its start-up script has died, although vast.ai shows it running.",
  shared: true,
};

const UNSEEN: Cause = {
  cause: "no_progress_seen",
  summary: "Its start-up has shown no progress for a while, and SSH cannot look inside.",
  shared: true,
};

function late(instance: Instance, now: Date): Cause {
  const summary = `It is not ready after ${duration(minutesSince(instance.bootedAt, now))}.`;
  // An image that never gets as far as registering may be broken everywhere.
  return { cause: "startup_overdue", summary, shared: instance.workerUuid === null };
}

/** Whether the start-up script is gone. The configured process names are trusted only if a configured log exists. */
function setupHasDied({ host, settings, instance, now }: Evidence): boolean {
  const processes = host?.processes;
  if (!processes || host.logFiles.length === 0 || settings.setup_processes.length === 0) return false;
  const names = [...settings.setup_processes, ...settings.worker_processes];
  if (names.some((name) => isRunning(processes, name)) || isBusy(processes)) return false;

  // A log that is still being written shows that the script is alive, perhaps under another name.
  const writtenMs = Math.max(...host.logFiles.flatMap((log) => log.pieces.map((piece) => piece.writtenAtMs)));
  const quietMinutes = minutesSince(max([writtenMs, instance.bootedAt]), now);
  return Math.min(upMinutes(processes), quietMinutes) >= Math.min(LAUNCH_MINUTES, settings.startup_minutes);
}

function lastLogLine({ lines }: Evidence): Line[] {
  return lines.current.toSorted((a, b) => a.atMs - b.atMs).slice(-1);
}

function clockLine({ bootedAt, progressAt }: Instance, now: Date): Line {
  const ago = (time: Date): string => `${duration(Math.max(0, minutesSince(time, now)))} ago`;
  return { source: "records", text: `started ${ago(bootedAt)}; last progress ${ago(progressAt)}` };
}
