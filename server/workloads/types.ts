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
  /** The name of the stage between a machine's first word and its benchmark. */
  preparing: string;
  /** What it is doing in that stage, as in "It is …". */
  isPreparing: string;
  /** How a sound machine starts and what only looks like a failure, for the diagnostic sub-agent. */
  normalLife: string;
}
