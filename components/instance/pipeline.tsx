import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { Quantity } from "@/components/ui/money";
import { Time } from "@/components/ui/time";
import { span } from "@/components/ui/time-words";
import { chartColour, type Tone } from "@/components/ui/tone";
import type { CuzkStatus, Pipeline as Job } from "@/server/workloads/curio/status";

/** cuzk's states of a partition, in the order in which it passes through them. Anything else is waiting. */
const PARTITION_STATES = new Map<string, { word: string; tone: Tone }>([
  ["synthesizing", { word: "in synthesis", tone: "info" }],
  ["synth_done", { word: "waiting for the GPU", tone: "warn" }],
  ["gpu", { word: "on the GPU", tone: "accent" }],
  ["done", { word: "done", tone: "good" }],
]);

export function Pipeline({ at, status }: { at: string; status: CuzkStatus }): ReactNode {
  const { counters, memory, pipelines } = status;
  const description = (
    <>
      As cuzk reported it at the latest diagnosis, <Time at={at} />
    </>
  );
  return (
    <Card title="Pipeline" description={description}>
      <dl className="grid grid-cols-2 gap-3 sm:grid-cols-4">
        <Figure label="Up for">{span(status.uptime_secs / 60)}</Figure>
        <Figure label="Finished">
          <Quantity value={counters.total_completed} unit="proofs" />
        </Figure>
        <Figure label="Queued">
          <Quantity value={counters.queue_depth} unit="proofs" />
        </Figure>
        <Figure label="Memory">
          <Quantity value={memory.used_bytes / 1e9} unit={`of ${Math.round(memory.total_bytes / 1e9)} GB`} />
        </Figure>
      </dl>
      <ul className="mt-4 flex flex-col gap-3 border-t pt-4">
        {pipelines.map((job) => (
          <Proof key={job.job_id} job={job} />
        ))}
        {pipelines.length === 0 && <li className="text-subtle">No proof in hand.</li>}
      </ul>
    </Card>
  );
}

function Figure({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt className="text-[13px] text-subtle">{label}</dt>
      <dd className="font-medium">{children}</dd>
    </div>
  );
}

function Proof({ job }: { job: Job }): ReactNode {
  const counts = [...PARTITION_STATES].flatMap(([state, { word }]) => {
    const count = job.partitions.filter((partition) => partition.state === state).length;
    return count === 0 ? [] : `${count} ${word}`;
  });
  return (
    <li>
      <div className="flex flex-wrap justify-between gap-x-3 text-[13px]">
        <span className="wrap-anywhere font-mono">{job.job_id}</span>
        <span className="text-subtle">{counts.reverse().join(", ") || "waiting"}</span>
      </div>
      <div aria-hidden className="mt-1.5 flex gap-0.5">
        {job.partitions.map(({ state }, index) => {
          const tone = PARTITION_STATES.get(state)?.tone;
          const style = tone && { background: chartColour(tone) };
          return <span key={index} style={style} className="h-2 flex-1 rounded-xs bg-line" />;
        })}
      </div>
    </li>
  );
}
