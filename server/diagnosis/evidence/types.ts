import type { Instance } from "@/server/db/types";
import type { StartupLimits } from "@/server/health/deadlines";
import type { Log } from "@/server/instances/logs";
import type { SupervisorStatus } from "@/server/instances/supervisor";
import type { ProviderInstance } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";
import type { DaemonReading } from "@/server/workloads/types";
import type { Disk, Download } from "../probes/parse";
import type { Process } from "../probes/processes";

export type DiagnosisSettings = StartupLimits &
  Pick<
    Settings,
    | "workload"
    | "tick_seconds"
    | "context_tokens"
    | "worker_download_gb"
    | "download_path"
    | "status_port"
    | "status_url"
    | "log_paths"
    | "log_start_text"
    | "log_success_texts"
    | "setup_processes"
    | "worker_processes"
    | "extra_signatures"
    | "silent_worker_minutes"
    | "stuck_worker_minutes"
  >;

/** A line of evidence. */
export interface Line {
  source: string;
  text: string;
  /** The line may predate the latest restart or be only a warning, so it can explain a failure but not prove one. */
  doubtful?: boolean;
  /** When it was written. It is absent for what a probe shows now. */
  atMs?: number;
}

/** What the probes found. A null is something that could not be seen. */
export interface HostReading {
  processes: Process[] | null;
  oomKills: number | null;
  disks: Disk[];
  download: Download | null;
  memory: string;
  gpu: string;
  kernel: string;
  logFiles: Log[];
  supervisor: SupervisorStatus | null;
}

export interface QueueStanding {
  alive: boolean;
  /** How long the queue has shown it dead; 0 while it is alive. */
  silentMinutes: number;
  jobsHeld: number | null;
  completedLast15m: number | null;
  failedLast15m: number | null;
}

/** All that was seen of one machine, as plain text without secrets. Nothing in it comes from another machine. */
export interface RawEvidence {
  now: Date;
  settings: DiagnosisSettings;
  /** Our own records. */
  instance: Instance;
  /** Null when vast.ai no longer lists the instance, or could not be asked; `vastError` then says why. */
  vast: ProviderInstance | null;
  vastError: string | null;
  /** Null while demand is unknown, or if the queue has never named this worker. */
  queue: QueueStanding | null;
  /** Null without SSH. */
  host: HostReading | null;
  sshError: string | null;
  status: DaemonReading | null;
  /** Read over SSH, or else from a recent report. It is null on a machine without a supervisor. */
  supervisor: SupervisorStatus | null;
  /** From SSH, from the worker's pushes and from vast.ai. */
  logs: Log[];
  lastPushAt: Date | null;
}

export interface LogLine extends Line {
  /** Its own time stamp, or else the latest time at which it can have been written. */
  atMs: number;
  dated: boolean;
}

export interface LogReading {
  /** The lines since the last restart or finished job, and within half an hour of the newest line. */
  current: LogLine[];
  /** The start lines of a worker that keeps restarting; otherwise empty. */
  crashLoop: LogLine[];
  /** The logs are those of the workload that the settings describe. */
  recognised: boolean;
  /** When the latest dated line that reports a finished job was written; 0 without one. */
  lastSuccessMs: number;
}

/** What one diagnosis leaves for the next. Plain JSON. */
export type Measures = {
  bootedAtMs: number;
  downloadBytes: number | null;
  oomKills: number | null;
  /** Every worker process has been seen running, so their absence means something. */
  sawWorker: boolean;
  /** The default process names that the machine has run or logged. */
  seenNames?: string[];
  daemon: {
    seenAtMs: number;
    uptimeSeconds: number;
    completed: number;
    /** Restarts seen since it last finished a job. */
    restarts: number;
    /** The jobs in hand and how far each has come, and since when that has been so. */
    position: string;
    positionSinceMs: number;
  } | null;
};

/** The signs of progress, mostly found by comparing with the previous diagnosis. */
export interface Movement {
  /** The latest measured progress of a download or of the daemon's work. */
  progress: { at: Date; line: Line } | null;
  /** That progress is so recent that it outweighs any complaint in the logs. */
  moving: boolean;
  /** The daemon has finished a job within the last 15 minutes. */
  completing: boolean;
  /** How long the daemon has held the same work without advancing it. */
  stillMinutes: number;
  newOomKills: number;
}

export interface Evidence extends RawEvidence {
  lines: LogReading;
  measures: Measures;
  movement: Movement;
  /** The worker processes that are not running; null when that could not be seen. */
  missingProcesses: string[] | null;
}
