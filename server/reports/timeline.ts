import { max } from "date-fns/max";
import { after, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { type DemandPoint, readDemandHistory } from "@/server/demand/history";
import { readSettings } from "@/server/settings/read";

/** Null where nothing is known: the reading failed, or Fleetwarden was not running. */
export interface TimelinePoint {
  at: string;
  pending: number | null;
  running: number | null;
  alive_workers: number | null;
  oldest_wait_minutes: number | null;
  running_instances: number | null;
  starting_instances: number | null;
  dollars_per_hour: number | null;
}

export interface Period {
  from: string;
  to: string;
}

export interface Timeline {
  points: TimelinePoint[];
  workers_dead: Period[];
  stale: Period[];
}

/** Demand and the fleet over the latest minutes, for charts. */
export async function readTimeline(core: Core, minutes: number): Promise<Timeline> {
  const { tick_seconds } = await readSettings(core);
  // Start no earlier than the installation's creation, so that a new one gets finer steps in its chart.
  const from = max([after(core.clock.now(), -minutes * MINUTE_MS), core.installation.createdAt]);
  const { stepSeconds, points } = await readDemandHistory(core, from);
  const silenceSeconds = Math.max(1.5 * stepSeconds, 3 * tick_seconds, 60);
  return timelineOf(points, stepSeconds * SECOND_MS, silenceSeconds * SECOND_MS);
}

/** Two points further apart than `silenceMs` have a stale period between them, and no line joins them. */
export function timelineOf(samples: DemandPoint[], stepMs: number, silenceMs: number): Timeline {
  const timeline: Timeline = { points: [], workers_dead: [], stale: [] };
  samples.forEach((sample, index) => {
    const next = samples[index + 1]?.at;
    const continues = next !== undefined && next.getTime() - sample.at.getTime() <= silenceMs;
    const end = continues ? next : after(sample.at, stepMs);

    timeline.points.push(pointOf(sample));
    if (sample.workersDeadShare > 0) extend(timeline.workers_dead, sample.at, end);
    if (sample.staleShare > 0) extend(timeline.stale, sample.at, end);
    if (next && !continues) {
      timeline.points.push({ ...UNKNOWN, at: end.toISOString() });
      extend(timeline.stale, end, next);
    }
  });
  return timeline;
}

const UNKNOWN: Omit<TimelinePoint, "at"> = {
  pending: null,
  running: null,
  alive_workers: null,
  oldest_wait_minutes: null,
  running_instances: null,
  starting_instances: null,
  dollars_per_hour: null,
};

function pointOf(sample: DemandPoint): TimelinePoint {
  // With an empty queue the wait is zero. With jobs in it, a source that gives no age leaves it unknown.
  const waitSeconds = sample.oldestPendingSeconds ?? (sample.pending === 0 ? 0 : null);
  return {
    at: sample.at.toISOString(),
    pending: sample.pending,
    running: sample.running,
    alive_workers: sample.aliveWorkers,
    oldest_wait_minutes: waitSeconds === null ? null : waitSeconds / 60,
    running_instances: sample.runningInstances,
    starting_instances: sample.startingInstances,
    dollars_per_hour: sample.dollarsPerHour,
  };
}

function extend(periods: Period[], from: Date, to: Date): void {
  const last = periods.at(-1);
  if (last?.to === from.toISOString()) last.to = to.toISOString();
  else periods.push({ from: from.toISOString(), to: to.toISOString() });
}
