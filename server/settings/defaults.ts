import { INITIAL_DEFAULTS, workloadNamed } from "@/server/workloads/all";
import { DEFAULT_SETTINGS, type Settings } from "./schema";

const SUPERVISED_UNATTENDED_MINUTES = 120;

/** The defaults for all settings. Some depend on the workload, and one on whether `worker_command` is set. */
export function defaultsFor({
  workload,
  worker_command,
}: Partial<Pick<Settings, "workload" | "worker_command">>): Settings {
  return {
    ...DEFAULT_SETTINGS,
    ...(workload && workloadNamed(workload).defaults),
    ...(worker_command && { max_unattended_minutes: SUPERVISED_UNATTENDED_MINUTES }),
  };
}

export function withDefaults(chosen: Partial<Settings>): Settings {
  return { ...defaultsFor(chosen), ...chosen };
}

export function defaultVaries(key: string): boolean {
  return key in INITIAL_DEFAULTS || key === "max_unattended_minutes";
}
