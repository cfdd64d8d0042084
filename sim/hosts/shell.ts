import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { DOWNLOAD_GIB, type HostCondition, type HostLogLine } from "./condition";
import { FAULTS } from "./faults";
import { activeUntilMs, hostLog } from "./logs";
import { hostProcesses } from "./processes";

const KB_PER_GIB = 1024 * 1024;
const DISK_KB = 250 * KB_PER_GIB;

const LOG_FILES: Record<string, HostLogLine["source"]> = {
  "/var/log/entrypoint.log": "setup",
  "/var/log/cuzk.log": "cuzk",
  "/var/log/curio.log": "curio",
};

/** The simulated output of each command, by the name of its program. */
const PROGRAMS: Record<string, (host: HostCondition, command: string) => string[]> = {
  ps: processTable,
  grep: (host) => [
    "MemTotal:       263842816 kB",
    "MemAvailable:   41203712 kB",
    `oom_kill ${Number(host.fault?.kind === "oom_kill")}`,
  ],
  df: diskTable,
  "nvidia-smi": gpuTable,
  date: downloadListing,
  stat: logFile,
};

/** Returns what the host prints for a command. Like most containers, it cannot read the kernel's log. */
export function answerCommand(host: HostCondition, command: string): string {
  const lines = PROGRAMS[command.split(" ")[0] ?? ""]?.(host, command) ?? [];
  return lines.map((line) => `${line}\n`).join("");
}

function processTable(host: HostCondition): string[] {
  const ageSeconds = Math.max(0, Math.floor((host.nowMs - host.bootedAtMs) / SECOND_MS));
  const system = ["bash /.launch", "sshd: /usr/sbin/sshd [listener]"].map((command) => ({
    command,
    cpuPercent: 0,
    memoryGb: 0.005,
  }));
  return [...system, ...hostProcesses(host)].map(({ command, cpuPercent, memoryGb }) => {
    const cpu = cpuPercent < 100 ? cpuPercent.toFixed(1) : String(cpuPercent);
    return `Sl   ${String(ageSeconds).padStart(7)} ${cpu.padStart(4)} ${Math.round(memoryGb * 1e6)} ${command}`;
  });
}

function downloadedKb({ stage, progress }: HostCondition): number {
  return Math.floor((stage === "parameters" ? progress : 1) * DOWNLOAD_GIB * KB_PER_GIB);
}

function diskTable(host: HostCondition): string[] {
  const usedKb = host.fault?.kind === "disk_full" ? DISK_KB : downloadedKb(host) + 9 * KB_PER_GIB;
  return [
    "Filesystem     1024-blocks      Used Available Capacity Mounted on",
    `overlay          ${DISK_KB} ${usedKb} ${DISK_KB - usedKb}     ${Math.ceil((100 * usedKb) / DISK_KB)}% /`,
  ];
}

function gpuTable({ fault, lull, stage, jobsHeld, gpu }: HostCondition): string[] {
  if (gpu === "missing") return [];
  const error = fault && FAULTS[fault.kind].gpuError;
  if (error) return [error];
  const busy = !fault && !lull && !gpu && (stage === "benchmark" || jobsHeld > 0);
  return [
    "name, utilization.gpu [%], memory.used [MiB], memory.total [MiB], temperature.gpu",
    busy
      ? "NVIDIA GeForce RTX 4090, 96 %, 13911 MiB, 24564 MiB, 68"
      : "NVIDIA GeForce RTX 4090, 0 %, 412 MiB, 24564 MiB, 34",
  ];
}

function downloadListing(host: HostCondition): string[] {
  const lastWriteMs = host.stage === "parameters" ? activeUntilMs(host) : host.stageSinceMs;
  const writtenMs = lastWriteMs - (host.lull === "checksum" ? 12 * MINUTE_MS : 0);
  const files =
    downloadedKb(host) > 0 ? [`${(writtenMs / SECOND_MS).toFixed(10)} ${downloadedKb(host)}`] : [];
  return [String(Math.floor(host.nowMs / SECOND_MS)), ...files];
}

function logFile(host: HostCondition, command: string): string[] {
  const source = LOG_FILES[/'([^']*)'$/.exec(command)?.[1] ?? ""];
  const lines = hostLog(host).filter((line) => line.source === source);
  const last = lines.at(-1);
  return last ? [`modified=${Math.floor(last.atMs / SECOND_MS)}`, ...lines.map(({ text }) => text)] : [];
}
