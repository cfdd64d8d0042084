import { quoted, STATE_DIR } from "@/server/instances/on-machine";
import type { Settings } from "@/server/settings/schema";

export const LOG_TAIL_BYTES = 48 * 1024;

const MEMORY_FILES = [
  "/proc/meminfo",
  "/sys/fs/cgroup/memory.events",
  "/sys/fs/cgroup/memory/memory.oom_control",
].join(" ");

const GPU_FIELDS = "name,utilization.gpu,memory.used,memory.total,temperature.gpu";

/**
 * Every command that a diagnosis runs on a host is in this file, and none changes anything. Only the operator's paths
 * vary, and they are quoted.
 */
export function probeCommands({ download_path }: Pick<Settings, "download_path">): Probes {
  const directory = download_path === null ? "" : quoted(download_path);
  return {
    processes: "ps -eww -o stat=,etimes=,pcpu=,rss=,args= | cut -c1-300",
    memory: `grep -shE '^(MemTotal:|MemAvailable:|oom_kill )' ${MEMORY_FILES}`,
    disk: `df -Pk / ${directory}`,
    gpu: `nvidia-smi --query-gpu=${GPU_FIELDS} --format=csv 2>&1`,
    kernel: "dmesg | grep -E 'NVRM|Out of memory' | tail -n 20",
    download: directory && `date +%s && find -H ${directory} -type f -printf '%T@ %k\\n'`,
  };
}

/** An empty command is left out. */
export type Probes = Record<"processes" | "memory" | "disk" | "gpu" | "kernel" | "download", string>;

/** Prints when the file was last written, then its end. */
export function logCommand(path: string): string {
  return endOf(quoted(path));
}

/** The status is printed only while the supervisor that wrote it lives. */
export const SUPERVISOR_PROBES = {
  status: `test -d "/proc/$(cat "${STATE_DIR}/supervisor.pid")" && cat "${STATE_DIR}/status"`,
  log: endOf(`"${STATE_DIR}/log"`),
};

function endOf(file: string): string {
  return `stat -L -c modified=%Y ${file} && tail -c ${LOG_TAIL_BYTES} ${file}`;
}
