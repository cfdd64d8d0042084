import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import { truncate } from "@/server/core/text";
import type { Instance } from "@/server/db/types";
import type { Log } from "@/server/instances/logs";
import type { SupervisorStatus } from "@/server/instances/supervisor";
import type { DaemonStatus } from "@/server/workloads/types";
import type { Evidence, HostReading, Line } from "./types";

const MAX_SECTION_LINES = 40;
const MAX_LINE_CHARACTERS = 300;

export type Section = {
  source: string;
  /** `host` is untrusted text from the machine. `records` comes from us, the queue or vast.ai. */
  origin: "records" | "host";
  text: string;
};

/** The evidence as it is stored, served and shown to the sub-agent. Plain JSON of bounded size. */
export type Report = { sections: Section[]; status: DaemonStatus | null };

export function report(evidence: Evidence): Report {
  const { host, status, logs, sshError, supervisor } = evidence;
  const sections = [
    section("records", "records", recordLines(evidence)),
    section("vast.ai", "records", vastLines(evidence)),
    section("queue", "records", [queueLine(evidence).text]),
    section("ssh", "records", [sshError ?? "reachable"]),
    ...(supervisor ? [section("supervisor", "host", [supervisorLine(supervisor).text])] : []),
    ...(status ? [section("status", "host", status.lines)] : []),
    ...(host ? hostSections(host) : []),
    ...logs.map((log) => section(log.source, "host", linesOf(log))),
  ];
  return { sections: sections.filter(({ text }) => text !== ""), status: status?.raw ?? null };
}

export function queueLine({ queue }: Evidence): Line {
  return { source: "queue", text: queueText(queue) };
}

function queueText(queue: Evidence["queue"]): string {
  if (!queue) return "nothing is known: demand is stale, or the queue has not named this worker";
  const life = queue.alive ? "alive" : `dead for ${duration(queue.silentMinutes)}`;
  const known = (verb: string, count: number | null): string[] =>
    count === null ? [] : [`${verb} ${count}`];
  const results = [...known("finished", queue.completedLast15m), ...known("failed", queue.failedLast15m)];
  const lately =
    results.length > 0 ? `${results.join(" and ")} in the last 15 min` : "its results are unknown";
  return [life, ...known("holds", queue.jobsHeld), lately].join("; ");
}

export function benchmarkLine({ benchmarkJobsPerHour: rate, minJobsPerHour }: Instance): Line {
  // Rounded down, so that a rate just under the minimum does not read as equal to it.
  const shown = rate === null ? "not reported" : `${Math.floor(rate * 100) / 100} jobs/h`;
  return { source: "records", text: `benchmark ${shown}, minimum ${minJobsPerHour ?? "none"}` };
}

export function supervisorLine({ state, crashes, exit_status }: SupervisorStatus): Line {
  const exits = exit_status === null ? "" : `; last exit status ${exit_status}; crashes in a row ${crashes}`;
  return { source: "supervisor", text: `state ${state}${exits}` };
}

function section(source: string, origin: Section["origin"], lines: string[]): Section {
  const kept = lines.filter((line) => line.trim() !== "").slice(-MAX_SECTION_LINES);
  return { source, origin, text: kept.map((line) => truncate(line, MAX_LINE_CHARACTERS)).join("\n") };
}

function linesOf(log: Log): string[] {
  return log.pieces.flatMap((piece) => piece.text.split("\n"));
}

function recordLines({ instance, now, lastPushAt }: Evidence): string[] {
  const ago = (time: Date | null): string => (time ? `${duration(minutesSince(time, now))} ago` : "never");
  return [
    `time ${now.toISOString()}`,
    `stage ${instance.state}, entered ${ago(instance.stateSince)}${instance.cordoned ? "; cordoned" : ""}`,
    `started ${ago(instance.bootedAt)}; ready ${ago(instance.readyAt)}`,
    `last progress ${ago(instance.progressAt)}; last log push ${ago(lastPushAt)}`,
    benchmarkLine(instance).text,
  ];
}

function vastLines({ vast, vastError }: Evidence): string[] {
  if (!vast) return [vastError ? `could not be asked: ${vastError}` : "does not list it"];
  const gpu = `GPU ${vast.gpuUtilPercent}% at ${vast.gpuTempCelsius ?? "?"} °C, one or two minutes ago`;
  return [
    `status ${vast.vastStatus ?? "provisioning"}, meant to be ${vast.intendedStatus ?? "unknown"}`,
    vast.statusMessage ?? "",
    vast.gpuUtilPercent === null ? "no GPU sample" : gpu,
    vast.memoryUsedGb === null ? "" : `memory ${vast.memoryUsedGb} of ${vast.memoryLimitGb ?? "?"} GB`,
  ];
}

function hostSections(host: HostReading): Section[] {
  // The largest come last, because a section that is too long is cut from the start.
  const processes = (host.processes ?? [])
    .toSorted((a, b) => a.memoryKb - b.memoryKb)
    .map(({ name, ageSeconds, cpuPercent, memoryKb }) => {
      const memory = `${(memoryKb / 1e6).toFixed(1)} GB`;
      return `${name}: up ${duration(ageSeconds / 60)}, CPU ${cpuPercent}%, ${memory}`;
    });
  const quiet = host.download?.quietSeconds ?? null;
  const gigabytes = ((host.download?.bytes ?? 0) / 1e9).toFixed(1);
  return [
    section("processes", "host", processes),
    section("memory", "host", host.memory.split("\n")),
    section("disk", "host", [...new Set(host.disks.map((disk) => disk.line))]),
    section("gpu", "host", host.gpu.split("\n")),
    section("kernel", "host", host.kernel.split("\n")),
    section("download", "host", quiet === null ? [] : [`${gigabytes} GB, last written ${quiet} s ago`]),
  ];
}
