import { SECOND_MS } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import { plainName, quoted } from "../names";
import { oldestOf, totalOf } from "../totals";
import { BARE_READING, type DemandReading, type SourceNotice } from "../types";
import type { QueueCounts } from "./types";

/** One reading of several queues, each shown as a job type. No worker may take a paused queue's jobs. */
export function addUp(queues: QueueCounts[], now: Date): DemandReading {
  const rows = queues.map(({ name, paused, waiting, waitingSinceMs, running, completedLast15m }) => ({
    type: plainName(name),
    pending: paused ? 0 : waiting,
    running,
    oldestPendingSeconds:
      paused || waitingSinceMs === null ? null : Math.max(0, (now.getTime() - waitingSinceMs) / SECOND_MS),
    followsCapacity: false,
    completedLast15m,
  }));
  return {
    ...BARE_READING,
    pending: rows.reduce((sum, row) => sum + row.pending, 0),
    running: totalOf(rows.map((row) => row.running)),
    oldestPendingSeconds: oldestOf(rows),
    completedLast15m: totalOf(rows.map((row) => row.completedLast15m)),
    queue: rows,
    upcoming: queues.flatMap((queue) => (queue.paused ? [] : queue.upcoming)),
    notices: queues.flatMap((queue) => [...(queue.paused ? [pause(queue)] : []), ...(queue.notices ?? [])]),
  };
}

function pause({ name, waiting }: QueueCounts): SourceNotice {
  return {
    code: "paused",
    status: "warn",
    message: `The queue ${quoted(name)} is paused, so nothing is rented for its ${counted(waiting, "waiting job")}.`,
    fix: "Resume the queue when its jobs should run.",
  };
}
