import type { CuzkStatus } from "./curio/status";

export const WORKLOADS = ["curio", "generic"] as const;

export type WorkloadName = (typeof WORKLOADS)[number];

/** The settings whose defaults depend on the kind of job. */
export interface WorkloadDefaults {
  offer_filter: string;
  worker_disk_gb: number;
  worker_download_gb: number;
  min_jobs_per_hour: number;
  wait_target_minutes: number;
  jobs_per_hour: number;
  startup_minutes: number;
  max_startup_minutes: number;
  log_paths: string[];
  setup_processes: string[];
  worker_processes: string[];
  download_path: string | null;
  status_port: number | null;
  log_start_text: string | null;
  log_success_texts: string[];
}

/** What the console and the models call things. */
export interface Words {
  /** One piece of work, as in "per job". */
  job: string;
  /** The name of the stage between a machine's first report and its benchmark. */
  preparing: string;
  /** What it is doing in that stage, as in "It is …". */
  isPreparing: string;
  /** Work that follows capacity, as in "NAME has work, and one more machine should VERB for $0.01 a job". */
  followsCapacity: { name: string; verb: string };
  /** How a sound machine starts and what only looks like a failure, for the diagnostic sub-agent. */
  normalLife: string;
}

/** A failure that shows itself by a line in a workload's log. */
export interface LogSignature {
  /** A stable name, such as `missing_parameters`. */
  cause: string;
  /** A sentence for the operator. */
  summary: string;
  pattern: RegExp;
  /** The cause may lie outside the host. */
  shared?: boolean;
  rebootHelps?: boolean;
  /** A start-up that shows this signature will never finish. */
  fatal?: boolean;
  /** It stops the worker's heartbeat while the worker runs. */
  silences?: boolean;
}

/** What a workload's logs say when it fails. Another program may use the same words and mean something else. */
export interface LogKnowledge {
  /** Faults of the machine or its image, which can make the worker crash. */
  faults: readonly LogSignature[];
  /** The queue has forgotten the worker, which from outside looks like a broken tunnel. */
  forgotten: readonly LogSignature[];
  /** Something that the worker calls does not answer, which may be the effect of any other failure. */
  outages: readonly LogSignature[];
  /** The workload's own log patterns for failures that any workload can have. */
  lines: {
    /** It could not write a file that it can do without. */
    optionalWriteFailed?: RegExp;
    tooLittleRam?: RegExp;
    gpuFailed?: RegExp;
    downloadFailed?: RegExp;
  };
}

/** A daemon's answer under its own names, which is stored with a diagnosis and drawn on the instance's page. */
export type DaemonStatus = CuzkStatus;

/** What a worker's daemon says of its work on its status port. */
export interface DaemonReading {
  uptimeSeconds: number;
  completedJobs: number;
  /** One text for each job in hand, which changes whenever that job advances. */
  positions: string[];
  /** It holds a job that has not been seen to end. */
  hasWork: boolean;
  /** A job is plainly being worked on, and is not a failed one that is still listed. */
  isUnderWay: boolean;
  /** How long the GPU has kept the next step of a job waiting. */
  gpuBlockedMinutes: number;
  /** What it calls one such step. */
  stepName: string;
  /** For the evidence that operators and models read. */
  lines: string[];
  raw: DaemonStatus;
}

/** All that depends on the kind of job. */
export interface Workload {
  defaults: WorkloadDefaults;
  words: Words;
  logs: LogKnowledge;
  /** The least rate that its images expect when they register without one. Otherwise `min_jobs_per_hour` applies. */
  unnamedMinJobsPerHour?: number;
  /** A line of shell that runs before the operator's on-start script. */
  onstartPrefix?: string;
  /** Null for anything else that may answer on the status port. `clean` is applied to every string. */
  readDaemon?(body: string, clean: (text: string) => string): DaemonReading | null;
}
