import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import { isBusy, isRunning } from "../probes/processes";
import { logged, ownWords, type Signature } from "./define";

const STALLED_AFTER_MINUTES = 10;

export const downloadStalled: Signature = {
  cause: "download_stalled",
  summary: "Its download has stalled.",
  find(evidence) {
    const { host, instance, settings, movement, now } = evidence;
    if (instance.state !== "parameters" && instance.state !== "loading") return [];
    const quietMinutes = minutesSince(movement.progress?.at ?? instance.progressAt, now);
    const stalled = quietMinutes >= STALLED_AFTER_MINUTES;
    const processes = host?.processes ?? [];
    const waiting =
      !isBusy(processes) && settings.setup_processes.some((names) => isRunning(processes, names));
    const quiet = { source: "download", text: `nothing has been written for ${duration(quietMinutes)}` };
    return [
      ...logged(evidence, ownWords(evidence).downloadFailed),
      ...(stalled
        ? logged(evidence, /\bDL:0B\b/).filter((line) => line.atMs > Number(movement.progress?.at ?? 0))
        : []),
      ...(stalled && host?.download?.bytes && waiting ? [quiet] : []),
    ];
  },
};
