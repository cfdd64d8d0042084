import type { Settings } from "@/server/settings/schema";
import type { WorldOptions } from "@/sim/world/options";

const STARTUP_MINUTES = 20 / 60;
const JOBS_PER_HOUR = 2_000;
const DOWNLOAD_GB = 1;

/** Hosts that start in seconds and prove in seconds. vast.ai's rate limits stay as they are. */
export const SANDBOX_WORLD: Partial<WorldOptions> = {
  creditDollars: 250,
  startupMinutes: STARTUP_MINUTES,
  restartMinutes: 8 / 60,
  jobsPerHour: JOBS_PER_HOUR,
  downloadGb: DOWNLOAD_GB,
  drainPollSeconds: 1,
  logPushSeconds: 3,
  listLagSeconds: 1,
  searchLagSeconds: 10,
  stopLagSeconds: 3,
  marketSpellHours: 2,
  outbidHours: 5 / 60,
  stepSeconds: 1,
};

/** The settings that fit the sandbox's fast world. They are ordinary settings that any operator has. */
export const SANDBOX_SETTINGS: Partial<Settings> = {
  autonomy: "auto",
  worker_image: "sandbox/prover:1",
  worker_download_gb: DOWNLOAD_GB,
  max_instances: 8,
  tick_seconds: 2,
  startup_minutes: Number(STARTUP_MINUTES.toFixed(2)),
  max_startup_minutes: 3,
  jobs_per_hour: JOBS_PER_HOUR,
  wait_target_minutes: 1,
  max_idle_minutes: 0.15,
  silent_worker_minutes: 0.5,
  stuck_worker_minutes: 0.5,
  agent_interval_seconds: 30,
  debounce_seconds: 2,
};
