import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { DOWNLOAD_GIB, type HostCondition, type HostLogLine } from "./condition";
import { FAULTS } from "./faults";

type LogSource = HostLogLine["source"];

const MAX_REPEATS = 12;
const BENCHMARK_PROOFS = 12;
const PROOF_LINE = "INFO cuzk_core::engine: all partitions complete, proof assembled";

const LULL_LINES = {
  checksum: ["setup", "verifying the checksums of the parameter files"],
  reading_sector: ["curio", "INFO harmonytask: Beginning work on Task name=PoRep"],
  loading_srs: ["cuzk", "INFO cuzk_core::srs_manager: loading SRS from disk circuit_id=porep-32g"],
  extracting_pce: ["cuzk", "INFO cuzk_core::pipeline: starting PCE extraction circuit_id=porep-32g"],
  synthesis: ["cuzk", "INFO cuzk_core::engine: synthesizing partitions job_id=porep-1000-1"],
} as const;

/** The end of each log since the container started, oldest first. */
export function hostLog(host: HostCondition): HostLogLine[] {
  const lines = [...startLines(host), ...workLines(host), ...faultLines(host), ...(host.extraLines ?? [])];
  if (host.lull) lines.push(logLine(LULL_LINES[host.lull][0], host.nowMs, LULL_LINES[host.lull][1]));
  return lines.filter(({ atMs }) => atMs <= host.nowMs).sort((a, b) => a.atMs - b.atMs);
}

/** When the host's work last made progress. */
export function activeUntilMs(host: HostCondition): number {
  return Math.min(host.nowMs, host.fault?.sinceMs ?? host.nowMs);
}

export function logLine(source: LogSource, atMs: number, text: string): HostLogLine {
  // The shell's own notices carry no time stamp.
  return { source, atMs, text: text.startsWith("/") ? text : `${new Date(atMs).toISOString()} ${text}` };
}

function startLines(host: HostCondition): HostLogLine[] {
  const { stage, stageSinceMs, bootedAtMs } = host;
  const lines = [logLine("setup", bootedAtMs, "starting; fetching the parameters")];
  if (stage === "parameters") return lines;
  lines.push(
    logLine("setup", stageSinceMs, stage === "benchmark" ? "running the benchmark" : "starting the worker"),
    logLine("cuzk", stageSinceMs, "INFO cuzk_daemon: cuzk-daemon starting"),
  );
  if (stage === "running")
    lines.push(logLine("curio", stageSinceMs, "INFO curio: node is up, and polling for tasks"));
  return lines;
}

function workLines(host: HostCondition): HostLogLine[] {
  const times = stepTimesMs(host).slice(-MAX_REPEATS);
  const firstStep = stepsDone(host) - times.length + 1;
  return times.map((atMs, index) =>
    host.stage === "parameters"
      ? logLine("setup", atMs, downloadLine(firstStep + index, "104MiB"))
      : logLine("cuzk", atMs, `${PROOF_LINE} job_id=porep-1000-${firstStep + index}`),
  );
}

/** When the stage's latest steps ended. The times are stable between calls, so no line is pushed twice. */
function stepTimesMs(host: HostCondition): number[] {
  const { stage, completedAtMs, stageSinceMs, lull } = host;
  if (stage === "running" && completedAtMs) return completedAtMs.filter((atMs) => atMs >= stageSinceMs);
  const untilMs = activeUntilMs(host) - (lull === "checksum" ? 12 * MINUTE_MS : 1);
  const stepMs = Math.max(0, untilMs - stageSinceMs) / exactSteps(host);
  const steps = stepsDone(host);
  const shown = Math.min(steps, MAX_REPEATS);
  return Array.from({ length: shown }, (_, index) =>
    Math.floor(stageSinceMs + (steps - shown + index + 1) * stepMs),
  );
}

function downloadLine(gib: number, speed: string): string {
  return `[#5e1f07 ${gib}GiB/${DOWNLOAD_GIB}GiB(${Math.floor((100 * gib) / DOWNLOAD_GIB)}%) CN:16 DL:${speed}]`;
}

function exactSteps({ stage, progress, jobsCompleted }: HostCondition): number {
  return stage === "running"
    ? jobsCompleted
    : progress * (stage === "parameters" ? DOWNLOAD_GIB : BENCHMARK_PROOFS);
}

/** Gibibytes fetched, or proofs finished. */
export function stepsDone(host: HostCondition): number {
  return Math.floor(exactSteps(host));
}

function faultLines(host: HostCondition): HostLogLine[] {
  const { fault, nowMs } = host;
  if (!fault) return [];
  const { once = [], repeated = [], everySeconds = 60, afterMinutes = 0 } = FAULTS[fault.kind];
  const firstMs = fault.sinceMs + afterMinutes * MINUTE_MS;
  const everyMs = everySeconds * SECOND_MS;
  const rounds = Math.max(0, Math.floor((nowMs - firstMs) / everyMs) + 1);
  const times = Array.from(
    { length: Math.min(rounds, MAX_REPEATS) },
    (_, back) => firstMs + (rounds - 1 - back) * everyMs,
  );
  return [
    ...once.map(([source, text]) => logLine(source, fault.sinceMs, text)),
    ...times.flatMap((atMs) => repeated.map(([source, text]) => logLine(source, atMs, text))),
    ...(fault.kind === "download_stalled" ? times : []).map((atMs) =>
      logLine("setup", atMs, downloadLine(stepsDone(host), "0B")),
    ),
  ];
}
