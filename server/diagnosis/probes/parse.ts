import { SECOND_MS } from "@/server/core/clock";
import { LOG_TAIL_BYTES } from "./commands";
import { type Process, programName } from "./processes";

// Hosts print greetings before a command's output, and some lack the tools. So each parser takes the lines that
// it knows, and gives null, never zero, when there are none.

export function parseProcesses(text: string): Process[] | null {
  const rows = matches(text, /^ *([A-Za-z<+]{1,8}) +(\d{1,10}) +(\d{1,6}(?:\.\d)?) +(\d{1,12}) +(\S.*)$/);
  if (rows.length === 0) return null;
  return rows
    .filter(([state]) => !state?.startsWith("Z"))
    .map(([, age, cpu, memory, command]) => ({
      name: programName(command ?? ""),
      ageSeconds: Number(age),
      cpuPercent: Number(cpu),
      memoryKb: Number(memory),
    }));
}

export function parseOomKills(text: string): number | null {
  const [row] = matches(text, /^oom_kill (\d{1,10})$/);
  return row ? Number(row[0]) : null;
}

export interface Disk {
  availableKb: number;
  line: string;
}

export function parseDisks(text: string): Disk[] {
  return matches(text, /^(\S+ +[1-9]\d{0,14} +\d{1,15} +(\d{1,15}) +\d{1,3}% +\/.*)$/).map(
    ([line = "", available]) => ({ availableKb: Number(available), line }),
  );
}

export interface Download {
  bytes: number;
  /** Seconds since any file in the folder was written, by the host's own clock. Null while the folder is empty. */
  quietSeconds: number | null;
}

export function parseDownload(text: string): Download | null {
  const [now] = matches(text, /^(\d{10})$/);
  if (!now) return null;
  const files = matches(text, /^(\d{1,10})(?:\.\d{1,12})? (\d{1,12})$/);
  const newest = files.reduce((latest, [time]) => Math.max(latest, Number(time)), 0);
  return {
    bytes: files.reduce((sum, [, kb]) => sum + Number(kb) * 1024, 0),
    quietSeconds: files.length === 0 ? null : Math.max(0, Number(now[0]) - newest),
  };
}

/** Null when there is no such file. */
export function parseLogFile(output: string): { text: string; writtenAtMs: number } | null {
  const header = /^modified=(\d{1,10})\n/m.exec(output);
  if (!header) return null;
  const text = output.slice(header.index + header[0].length);
  // A first line that was cut might hold half of a secret, which could not be recognised.
  const wasCut = Buffer.byteLength(text) >= LOG_TAIL_BYTES;
  return {
    text: wasCut ? text.slice(text.search(/[\r\n]|$/) + 1) : text,
    writtenAtMs: (Number(header[1]) + 1) * SECOND_MS,
  };
}

function matches(text: string, pattern: RegExp): string[][] {
  return text.split("\n").flatMap((line) => {
    const match = pattern.exec(line.slice(0, 400));
    return match ? [match.slice(1)] : [];
  });
}

/** The use of the busiest GPU in `nvidia-smi`'s table, in per cent; null when it shows none. */
export function parseGpuPercent(table: string): number | null {
  const figures = [...table.matchAll(/^[^,\n]+, (\d{1,3}) %,/gm)].map(([, percent]) => Number(percent));
  return figures.length > 0 ? Math.max(...figures) : null;
}
