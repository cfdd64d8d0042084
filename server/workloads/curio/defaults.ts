import type { WorkloadDefaults } from "../types";

/** A Curio node that proves with cuzk, which first downloads the proof parameters and runs a benchmark. */
export const CURIO_DEFAULTS: WorkloadDefaults = {
  offer_filter:
    "gpu_ram>12.5 cpu_ram>=240 cpu_cores>25 disk_space>=250 inet_down>100 cuda_vers>=13.0 dph<=0.9",
  worker_disk_gb: 250,
  worker_download_gb: 144,
  min_jobs_per_hour: 30,
  wait_target_minutes: 120,
  jobs_per_hour: 50,
  startup_minutes: 50,
  max_startup_minutes: 180,
  log_paths: ["/var/log/entrypoint.log", "/var/log/cuzk.log", "/var/log/curio.log"],
  setup_processes: ["entrypoint.sh", "aria2c", "cuzk-bench"],
  worker_processes: ["curio", "cuzk|cuzk-daemon"],
  download_path: "/var/tmp/filecoin-proof-parameters",
  status_port: 9821,
  log_start_text: "cuzk-daemon starting",
  log_success_texts: ["proof assembled", "proof completed"],
};
