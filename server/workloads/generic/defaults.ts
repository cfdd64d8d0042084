import type { WorkloadDefaults } from "../types";

/**
 * An ordinary GPU job: one card, an image and a model of some gigabytes, and about a minute a job. Nothing is
 * known of its programs or its speed, so no machine is condemned for lacking a process or for being slow.
 */
export const GENERIC_DEFAULTS: WorkloadDefaults = {
  offer_filter: "num_gpus=1 gpu_ram>=16 cpu_ram>=16 disk_space>=60 inet_down>200 cuda_vers>=12.8 dph<=0.6",
  worker_disk_gb: 60,
  worker_download_gb: 15,
  min_jobs_per_hour: 0,
  wait_target_minutes: 20,
  jobs_per_hour: 60,
  startup_minutes: 10,
  max_startup_minutes: 90,
  log_paths: ["/var/log/worker.log"],
  setup_processes: [],
  worker_processes: [],
  download_path: null,
  status_port: null,
  log_start_text: null,
  log_success_texts: [],
};
