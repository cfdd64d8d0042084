import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Signature } from "./define";

const QUIET_MINUTES = 2;

export const tunnelDown: Signature = {
  cause: "tunnel_down",
  summary: "Its worker runs, but neither heartbeats nor logs arrive: the tunnel is probably down.",
  shared: true,
  rebootHelps: true,
  silences: true,
  find({ queue, missingProcesses, lastPushAt, now, settings }) {
    if (queue?.alive !== false || missingProcesses?.length !== 0 || !lastPushAt) return [];
    const quietMinutes = minutesSince(lastPushAt, now);
    if (quietMinutes < Math.min(QUIET_MINUTES, settings.silent_worker_minutes)) return [];
    return [{ source: "records", text: `no log push for ${duration(quietMinutes)}, while SSH works` }];
  },
};
