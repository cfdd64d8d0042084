import { MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";
import type { Log } from "@/server/instances/logs";
import type { LogLine, LogReading, RawEvidence } from "./types";

/** Lines this much older than the newest say nothing about the present. */
const WINDOW_MS = 30 * MINUTE_MS;

/** The benchmark starts the daemon twice, and the worker once more. */
const NORMAL_STARTS = 3;

/** A time stamp further ahead than this comes from a wrong clock or another time zone, and is ignored. */
const CLOCK_SLACK_MS = 2 * MINUTE_MS;

/** The most lines read from one log. Every signature is tried on each line, and a host may send any number. */
const MAX_LINES = 2_000;

/** What worker/supervisor.sh logs at each start. */
const SUPERVISED_START = "fleetwarden: Starting the worker.";

const MAX_LINE_CHARACTERS = 1_000;
const STAMP = /^\W?(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)([.,]\d{1,9})?(Z|[+-]\d\d:?\d\d)?/;

/** Sorts a machine's logs into what describes it now and what is history. */
export function readLogLines({ logs, instance, settings, supervisor, now }: RawEvidence): LogReading {
  const restartedAtMs = wasRestarted(instance) ? instance.bootedAt.getTime() : null;
  const startText = instance.supervised ? SUPERVISED_START : settings.log_start_text;
  const isStart = ({ text }: LogLine): boolean => startText !== null && text.includes(startText);
  const isSuccess = ({ text }: LogLine): boolean =>
    settings.log_success_texts.some((success) => text.includes(success));

  const all = logs.map((log) => datedLines(log, restartedAtMs, now));
  const oldestMs = Math.max(restartedAtMs ?? 0, newestStampMs(all.flat()) - WINDOW_MS);
  const recent = all.map((lines) => lines.filter((line) => line.atMs >= oldestMs));
  const sinceSuccess = afterLast(recent, isSuccess);

  // Counted log by log, since the same line may arrive by SSH, by a push and from vast.ai.
  const starts = sinceSuccess.map((lines) =>
    withoutRepeats(lines.filter((line) => isStart(line) && !line.doubtful)),
  );
  // A supervisor counts crashes itself, and also starts its worker for other reasons.
  const crashLoop = (!instance.supervised && starts.find((lines) => lines.length > NORMAL_STARTS)) || [];
  const hasCrashed =
    crashLoop.length > 0 || (supervisor && supervisor.crashes > 0 && supervisor.state !== "ready");
  return {
    // After a crash, the reason is in the lines before the last start.
    current: (hasCrashed ? sinceSuccess : afterLast(sinceSuccess, isStart)).flat(),
    crashLoop,
    recognised: all.flat().some((line) => isStart(line) || isSuccess(line)),
    lastSuccessMs: newestStampMs(all.flat().filter(isSuccess)),
  };
}

/** Whether the machine was started again after its rental. The ten seconds allow for writing the first record. */
export function wasRestarted({ rentedAt, bootedAt }: Instance): boolean {
  return msSince(rentedAt, bootedAt) > 10 * SECOND_MS;
}

/** Drops what precedes the last marker: by position in its own log, and by its time stamp in the others. */
function afterLast(logs: LogLine[][], isMarker: (line: LogLine) => boolean): LogLine[][] {
  const markerMs = newestStampMs(logs.flat().filter(isMarker));
  return logs.map((lines) =>
    lines.slice(lines.findLastIndex(isMarker) + 1).filter((line) => line.atMs >= markerMs),
  );
}

function newestStampMs(lines: LogLine[]): number {
  return lines.reduce((newest, line) => (line.dated ? Math.max(newest, line.atMs) : newest), 0);
}

/** A push whose reply was lost is sent again. Only a stamp tells such a repeat from a new line. */
function withoutRepeats(lines: LogLine[]): LogLine[] {
  return [...new Map(lines.map((line, index) => [line.dated ? line.text : index, line])).values()];
}

/** A line without a stamp was written after the stamped line above it, and before the one below. */
function datedLines({ source, pieces }: Log, restartedAtMs: number | null, now: Date): LogLine[] {
  const written = pieces.flatMap(({ text, writtenAtMs }) =>
    text
      .split("\n")
      .filter((line) => line.trim() !== "")
      .slice(-MAX_LINES)
      .map((line) => ({ line, byMs: Math.min(writtenAtMs, now.getTime()) })),
  );
  let aboveMs = 0;
  const lines = written.slice(-MAX_LINES).map(({ line, byMs }) => {
    const claimedMs = stampOf(line);
    const stampMs = claimedMs !== null && claimedMs <= byMs + CLOCK_SLACK_MS ? claimedMs : null;
    aboveMs = stampMs ?? aboveMs;
    const doubtful = restartedAtMs !== null && aboveMs < restartedAtMs;
    return { source, text: line.slice(0, MAX_LINE_CHARACTERS), stampMs, byMs, doubtful };
  });
  let belowMs = Number.POSITIVE_INFINITY;
  const newestFirst = lines.toReversed().map(({ stampMs, byMs, ...line }) => {
    belowMs = stampMs ?? belowMs;
    return { ...line, atMs: stampMs ?? Math.min(belowMs, byMs), dated: stampMs !== null };
  });
  return newestFirst.toReversed();
}

/** A stamp without a zone is taken as UTC, which containers use unless told otherwise. */
function stampOf(line: string): number | null {
  const match = STAMP.exec(line);
  if (!match) return null;
  const [, year, month, day, time, fraction = "", zone = "Z"] = match;
  const ms = Date.parse(`${year}-${month}-${day}T${time}${fraction.replace(",", ".")}${zone}`);
  return Number.isNaN(ms) ? null : ms;
}
