import { ChartArea } from "lucide-react";
import type { ReactNode } from "react";
import { type Band, TimeChart } from "@/components/charts/time-chart";
import { Empty } from "@/components/ui/states";
import { span } from "@/components/ui/time-words";
import type { Timeline } from "@/server/reports/timeline";

const NO_HISTORY = (
  <Empty icon={ChartArea} title="No history yet">
    A point is added at each reading of the queue.
  </Empty>
);

function staleBand(timeline: Timeline): Band {
  return { label: "stale", tone: "neutral", periods: timeline.stale };
}

export function QueueChart({ timeline, height }: { timeline: Timeline; height?: number }): ReactNode {
  if (timeline.points.length < 2) return NO_HISTORY;
  return (
    <TimeChart
      label="Queued jobs, running jobs and alive workers over time"
      points={timeline.points}
      height={height}
      series={[
        { key: "pending", label: "Queued", tone: "info", filled: true },
        { key: "alive_workers", label: "Alive workers", tone: "good", right: true },
        { key: "running", label: "Running", tone: "accent", right: true, dashed: true },
      ]}
      bands={[{ label: "workers_dead", tone: "bad", periods: timeline.workers_dead }, staleBand(timeline)]}
    />
  );
}

export function WaitChart({
  timeline,
  targetMinutes,
}: {
  timeline: Timeline;
  targetMinutes: number;
}): ReactNode {
  if (timeline.points.length < 2) return NO_HISTORY;
  return (
    <TimeChart
      label="The oldest job's wait over time"
      points={timeline.points}
      height={180}
      series={[{ key: "oldest_wait_minutes", label: "Oldest wait", tone: "warn", filled: true }]}
      bands={[staleBand(timeline)]}
      limit={{ label: `Target: ${span(targetMinutes)}`, value: targetMinutes }}
      unit="minutes"
    />
  );
}

export function MachinesChart({ timeline }: { timeline: Timeline }): ReactNode {
  if (timeline.points.length < 2) return NO_HISTORY;
  return (
    <TimeChart
      label="Rented machines over time"
      points={timeline.points}
      height={180}
      series={[
        { key: "running_instances", label: "Running", tone: "good", filled: true },
        { key: "starting_instances", label: "Starting", tone: "info" },
      ]}
    />
  );
}
