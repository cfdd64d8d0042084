import type { ReactNode } from "react";
import { Status } from "@/components/status/status";
import { Meter } from "@/components/ui/meter";
import { Time } from "@/components/ui/time";
import { counted } from "@/server/core/format";
import { isInService } from "@/server/db/instance-state";
import type { InstanceView } from "@/server/reports/fleet";

/** "RTX 4090", or "2× RTX 4090". */
export function hardware({
  gpu_name,
  gpu_count,
}: {
  gpu_name: string | null;
  gpu_count?: number | null;
}): string {
  return `${(gpu_count ?? 1) > 1 ? `${gpu_count}× ` : ""}${gpu_name ?? "Unknown GPU"}`;
}

/** "RTX 4090", or "RTX 4090, bid". */
export function rented(machine: Parameters<typeof hardware>[0] & Pick<InstanceView, "rental_type">): string {
  return `${hardware(machine)}${machine.rental_type === "bid" ? ", bid" : ""}`;
}

/** A name, with its particulars in small print below. */
export function Named({ name, detail }: { name: ReactNode; detail: ReactNode }): ReactNode {
  return (
    <>
      <span className="block font-medium">{name}</span>
      <span className="block text-subtle text-xs">{detail}</span>
    </>
  );
}

export function InstanceName({ instance }: { instance: InstanceView }): ReactNode {
  return <Named name={instance.vast_id ?? "New rental"} detail={rented(instance)} />;
}

/** A machine in trouble is never shown as plainly running. */
export function Stage({ instance: { state, diagnosis } }: { instance: InstanceView }): ReactNode {
  const finding = diagnosis?.finding;
  const inTrouble = state === "running" && (finding === "failed" || finding === "degraded");
  return inTrouble ? <Status of="finding" is={finding} /> : <Status of="instance" is={state} />;
}

/** How far a start-up has come, or what a ready worker is doing. */
export function Progress({ instance }: { instance: InstanceView }): ReactNode {
  if (instance.outbid) return <Status of="rental" is="outbid" />;
  if (instance.overdue) return <Status of="worker" is="overdue" />;
  if (instance.due_at !== null) return <Startup dueAt={instance.due_at} progress={instance.progress} />;
  if (!isInService(instance)) {
    return (
      <span className="text-subtle">
        since <Time at={instance.state_since} />
      </span>
    );
  }
  if (instance.worker_alive === false) return <Status of="worker" is="silent" />;
  if (instance.jobs_held === null) return <span className="text-subtle">Not named by the queue</span>;
  if (instance.jobs_held === 0)
    return <span className="text-subtle">{instance.cordoned ? "Cordoned" : "Idle"}</span>;
  return `${counted(instance.jobs_held, "job")} in hand${instance.cordoned ? ", cordoned" : ""}`;
}

function Startup({ dueAt, progress }: { dueAt: string; progress: number | null }): ReactNode {
  return (
    <span className="flex items-center gap-2">
      {progress !== null && (
        <Meter label="This stage" value={progress} max={1} tone="info" className="w-14" />
      )}
      <span className="text-subtle">
        due {Date.parse(dueAt) > Date.now() ? <Time at={dueAt} /> : "any moment"}
      </span>
    </span>
  );
}
