import { after, MINUTE_MS, minutesSince, SECOND_MS } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import type { DaemonReading } from "@/server/workloads/types";
import { isRunning } from "../probes/processes";
import { readLogLines } from "./log-lines";
import { fittingLists, seenNames } from "./names";
import type { Evidence, LogLine, Measures, Movement, RawEvidence } from "./types";

type Daemon = NonNullable<Measures["daemon"]>;
type Progress = Movement["progress"];

/** The same 15 minutes over which the queue counts finished jobs. */
const COMPLETING_MS = 15 * MINUTE_MS;

/** Progress this recent counts as still moving. `startup_minutes` is used instead if it is shorter. */
const MOVING_MINUTES = 2;

/** aria2c's progress line, such as `[#2089b0 12GiB/44GiB(27%) CN:16 DL:110MiB]`. */
const DOWNLOADED = /\[#(\w{6}) ([\d.,]{1,12}[KMG]?i?B)\//;

/** Adds to the observations what follows from them, and from comparing them with the previous diagnosis. */
export function measure(raw: RawEvidence, previous: Measures | null): Evidence {
  const bootedAtMs = raw.instance.bootedAt.getTime();
  const before = previous?.bootedAtMs === bootedAtMs ? previous : null;
  const names = seenNames(raw, before?.seenNames ?? (before?.sawWorker ? raw.settings.worker_processes : []));
  const seen = { ...raw, settings: { ...raw.settings, ...fittingLists(raw, names) } };
  const lines = readLogLines(seen);
  const listFits = seen.settings.worker_processes.length === raw.settings.worker_processes.length;
  const processes = (listFits && !seen.instance.supervised && seen.host?.processes) || null;
  const missingProcesses =
    processes && seen.settings.worker_processes.filter((names) => !isRunning(processes, names));
  const daemon = seen.status && measureDaemon(seen, seen.status, before?.daemon ?? null);

  const sawWorker = seen.settings.worker_processes.length > 0 && missingProcesses?.length === 0;

  // What could not be seen this time is carried forward, so that one failed login loses no history.
  const measures = {
    bootedAtMs,
    downloadBytes: seen.host?.download?.bytes ?? before?.downloadBytes ?? null,
    oomKills: seen.host?.oomKills ?? before?.oomKills ?? null,
    sawWorker: sawWorker || (before?.sawWorker ?? false),
    seenNames: names,
    daemon: daemon ?? before?.daemon ?? null,
  };
  const progress = [
    downloadProgress(seen, before),
    loggedProgress(lines.current, seen.now),
    outputProgress(seen),
    daemonProgress(seen, daemon, before?.daemon ?? null),
  ].reduce((latest, next) => (next && (!latest || next.at > latest.at) ? next : latest));
  const movement = {
    progress,
    moving:
      progress !== null &&
      minutesSince(progress.at, seen.now) < Math.min(MOVING_MINUTES, seen.settings.startup_minutes),
    completing: isCompleting(daemon, before?.daemon ?? null),
    stillMinutes: daemon?.position ? (daemon.seenAtMs - daemon.positionSinceMs) / MINUTE_MS : 0,
    newOomKills: (measures.oomKills ?? 0) - (before?.oomKills ?? measures.oomKills ?? 0),
  };
  return { ...seen, lines, measures, movement, missingProcesses };
}

function measureDaemon({ now, queue }: RawEvidence, status: DaemonReading, before: Daemon | null): Daemon {
  const nowMs = now.getTime();
  const completed = status.completedJobs;
  // If the queue does not say what the worker holds, only work that the daemon shows under way can count as stuck.
  const jobsHeld = queue?.jobsHeld ?? null;
  const owesWork = jobsHeld === null ? status.isUnderWay : jobsHeld > 0 && status.hasWork;
  const position = owesWork ? [completed, ...status.positions.toSorted()].join(" ") : "";
  // Uptime need only have grown by half the time passed, since the status may have been read well before now.
  const restarted =
    before !== null &&
    status.uptimeSeconds < before.uptimeSeconds + (nowMs - before.seenAtMs) / SECOND_MS / 2 - 30;
  const finishedOne = completed > (restarted ? 0 : (before?.completed ?? 0));
  return {
    seenAtMs: nowMs,
    uptimeSeconds: status.uptimeSeconds,
    completed,
    restarts: finishedOne ? 0 : (before?.restarts ?? 0) + Number(restarted),
    position,
    positionSinceMs: before?.position === position && !restarted ? before.positionSinceMs : nowMs,
  };
}

function isCompleting(daemon: Daemon | null, before: Daemon | null): boolean {
  if (!daemon || !before) return false;
  return daemon.completed > before.completed && daemon.seenAtMs - before.seenAtMs <= COMPLETING_MS;
}

function daemonProgress({ now }: RawEvidence, daemon: Daemon | null, before: Daemon | null): Progress {
  if (!daemon || !before || daemon.restarts > before.restarts) return null;
  const advanced = daemon.position !== "" && daemon.position !== before.position;
  if (!advanced && daemon.completed <= before.completed) return null;
  const text = `its work has advanced, with ${counted(daemon.completed, "job")} finished`;
  return { at: now, line: { source: "status", text } };
}

/** A supervised start-up that goes on printing, and has not crashed, counts as making progress. */
function outputProgress({ supervisor, lastPushAt }: RawEvidence): Progress {
  const isSettingUp = supervisor?.state === "preparing" || supervisor?.state === "loading";
  if (!isSettingUp || supervisor.crashes > 0 || !lastPushAt) return null;
  return { at: lastPushAt, line: { source: "records", text: "its log is growing" } };
}

/** Downloaders reserve a file's space before they fill it, so the time of the last write says more than the size. */
function downloadProgress({ host, now, instance }: RawEvidence, before: Measures | null): Progress {
  const download = host?.download;
  if (!download || download.quietSeconds === null) return null;
  const grew = download.bytes > (before?.downloadBytes ?? download.bytes);
  const at = after(now, -download.quietSeconds * SECOND_MS);
  // A downloader that restores each file's original date leaves only the growth to go by.
  if (at < instance.bootedAt && !grew) return null;
  const text = `${(download.bytes / 1e9).toFixed(1)} GB, last written ${download.quietSeconds} s ago`;
  return { at: at < instance.bootedAt ? now : at, line: { source: "download", text } };
}

/** Finds the latest log line in which a download had advanced. */
function loggedProgress(lines: LogLine[], now: Date): Progress {
  const amounts = new Map<string, string | undefined>();
  let latest: LogLine | null = null;
  for (const line of lines) {
    const [, download, amount] = DOWNLOADED.exec(line.text) ?? [];
    if (!download || line.doubtful) continue;
    const key = `${line.source} ${download}`;
    if (amounts.has(key) && amounts.get(key) !== amount && line.atMs >= (latest?.atMs ?? 0)) latest = line;
    amounts.set(key, amount);
  }
  return latest && { at: new Date(Math.min(latest.atMs, now.getTime())), line: latest };
}
