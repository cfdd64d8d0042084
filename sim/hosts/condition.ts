/** What can go wrong inside a simulated host. Each leaves the traces that the real failure would. */
export type HostFault =
  /** The worker's processes are gone, and their logs do not say why. */
  | "killed"
  /** The start-up script died, while vast.ai goes on showing "running". */
  | "setup_died"
  | "oom_kill"
  | "too_little_ram"
  | "daemon_down"
  | "daemon_hung"
  | "cuda_error"
  | "driver"
  | "xid"
  | "bad_proofs"
  | "disk_full"
  | "download_stalled"
  | "missing_parameters"
  | "tunnel_down"
  | "database_unreachable"
  | "machine_row_deleted"
  | "chain_unreachable"
  | "storage_unreachable"
  | "crash_loop";

/** Ways in which a healthy host looks dead. */
export type HostLull = "checksum" | "reading_sector" | "loading_srs" | "extracting_pce" | "synthesis";

export type SshCondition = "ok" | "refused" | "hangs" | "key_changed";

export interface HostLogLine {
  source: "setup" | "cuzk" | "curio";
  atMs: number;
  text: string;
}

/** The inside of a simulated container at one moment. Times are epoch milliseconds. */
export interface HostCondition {
  nowMs: number;
  /** When the container last started. */
  bootedAtMs: number;
  stage: "parameters" | "benchmark" | "running";
  stageSinceMs: number;
  /** How much of the download or the benchmark is done, from 0 to 1. */
  progress: number;
  jobsHeld: number;
  /** Since the container last started. */
  jobsCompleted: number;
  /** When its latest jobs finished, oldest first. If this is left out, the times are spread evenly. */
  completedAtMs?: readonly number[];
  fault: { kind: HostFault; sinceMs: number } | null;
  lull?: HostLull;
  /** `nvidia-smi` prints nothing, or shows the GPU idle whatever the worker does. */
  gpu?: "missing" | "zero";
  /** When a proof failed on its GPU. cuzk goes on listing it, and shows the GPU busy until the next one. */
  abandonedAtMs?: number;
  /** Extra lines in its logs, such as those from an earlier start or ones that a test plants. */
  extraLines?: readonly HostLogLine[];
  ssh: SshCondition;
  /** The public keys that vast.ai has attached, in OpenSSH's one-line form. */
  authorizedKeys: readonly string[];
}

/** The parameters that a simulated host fetches: about 144 GB. */
export const DOWNLOAD_GIB = 134;
