import { z } from "zod";
import type { Core } from "@/server/db/core";
import { isOutbid } from "@/server/db/instance-state";
import { type Diagnosis, Finding, type Instance, InstanceState } from "@/server/db/types";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { isOverdue } from "@/server/health/deadlines";
import { addressesOf } from "@/server/instances/contact";
import { liveInstances } from "@/server/instances/lookup";
import { isOutdated } from "@/server/instances/outdated";
import { measuredJobsPerHour } from "@/server/market/history";
import { fleetDollarsPerHour, hourlyCost } from "@/server/money/costs";
import { dueAt, type Outlook, readOutlooks } from "./outlook";
import { instancesInView } from "./scope";
import { iso, ratio, timeSchema } from "./wire";

const PAST_INSTANCES = 200;

const instanceSchema = z.object({
  id: z.number().describe("Fleetwarden's own id, which an instance has before vast.ai gives it one"),
  vast_id: z.number().nullable(),
  label: z.string().nullable(),
  pool: z.string().nullable().describe("Null for an instance that is not managed"),
  state: z.enum(InstanceState),
  managed: z.boolean(),
  dollars_per_hour: z
    .number()
    .describe("What it may be billing now: only its disk once it has stopped, unless it is a bid"),
  rental_type: z.enum(["on_demand", "bid"]),
  on_demand_dollars_per_hour: z.number().nullable().describe("What a bid of ours would have cost on demand"),
  outbid: z.boolean().describe("Another renter has taken it, and it has not run since"),
  state_since: timeSchema,
  rented_at: timeSchema,
  rented_by: z.string().nullable(),
  image: z.string().nullable(),
  outdated: z
    .boolean()
    .describe("Its pool's image, scripts, variables or disk have changed since its launch"),
  host_id: z.number().nullable(),
  gpu_name: z.string().nullable(),
  gpu_count: z.number().nullable(),
  ram_gb: z.number().nullable(),
  location: z.string().nullable(),
  ssh_addresses: z
    .array(z.object({ host: z.string(), port: z.number() }))
    .describe("The direct one first, then vast.ai's proxy. The user is `root`"),
  status_message: z.string().nullable(),
  progress: z.number().nullable().describe("How far the current stage has come, from 0 to 1, if measured"),
  due_at: timeSchema.nullable().describe("When a starting instance is expected to be ready"),
  overdue: z.boolean(),
  worker_id: z.string().nullable(),
  worker_pinned: z.boolean(),
  worker_alive: z.boolean().nullable(),
  cordoned: z.boolean(),
  jobs_held: z.number().nullable(),
  jobs_completed: z.number(),
  jobs_per_hour: z.number().nullable(),
  dollars_per_job: z.number().nullable().describe("A forecast: its running price over its measured rate"),
  spent_per_job: z
    .number()
    .nullable()
    .describe("All that it has cost over the jobs that it has finished, as on every page"),
  dollars_spent: z.number(),
  gone_reason: z.string().nullable(),
  diagnosis: z
    .object({ finding: z.enum(Finding), summary: z.string(), at: timeSchema })
    .nullable()
    .describe("The latest, unless it has restarted or become ready since"),
});

export const fleetSchema = z.object({
  instances: z
    .array(instanceSchema)
    .describe("All that still exist, unmanaged ones included unless a pool is named"),
  dollars_per_hour: z.number().describe("Everything of ours that may bill, as the caps count it"),
});

export type InstanceView = z.infer<typeof instanceSchema>;
export type FleetReport = z.infer<typeof fleetSchema>;

function diagnosisView(instance: Instance, diagnosis: Diagnosis | undefined): InstanceView["diagnosis"] {
  if (!diagnosis?.finding || !diagnosis.finishedAt) return null;
  if (diagnosis.finishedAt < (instance.readyAt ?? instance.bootedAt)) return null;
  return {
    finding: diagnosis.finding,
    summary: diagnosis.summary ?? "",
    at: diagnosis.finishedAt.toISOString(),
  };
}

export function instanceView(instance: Instance, outlook: Outlook, diagnosis?: Diagnosis): InstanceView {
  const jobsPerHour = measuredJobsPerHour(instance);
  return {
    id: instance.id,
    vast_id: instance.vastId,
    label: instance.label,
    pool: instance.managed ? instance.pool : null,
    state: instance.state,
    managed: instance.managed,
    dollars_per_hour: hourlyCost(instance),
    rental_type: instance.bidDollarsPerHour === null ? "on_demand" : "bid",
    on_demand_dollars_per_hour: instance.onDemandDollarsPerHour,
    outbid: isOutbid(instance),
    state_since: instance.stateSince.toISOString(),
    rented_at: instance.rentedAt.toISOString(),
    rented_by: instance.rentedBy,
    image: instance.image,
    outdated: isOutdated(instance, outlook.stamp),
    host_id: instance.hostId,
    gpu_name: instance.gpuName,
    gpu_count: instance.gpuCount,
    ram_gb: instance.ramGb,
    location: instance.location,
    ssh_addresses: instance.state === "gone" ? [] : addressesOf(instance),
    status_message: instance.statusMessage,
    progress: instance.progress,
    due_at: iso(dueAt(instance, outlook)),
    overdue: instance.managed && isOverdue(instance, outlook.settings, outlook.now),
    worker_id: instance.workerId,
    worker_pinned: instance.pinnedWorkerId !== null,
    worker_alive: instance.workerAlive,
    cordoned: instance.cordoned,
    jobs_held: instance.jobsHeld,
    jobs_completed: Math.round(instance.jobsCompleted),
    jobs_per_hour: jobsPerHour,
    dollars_per_job: jobsPerHour ? instance.dollarsPerHour / jobsPerHour : null,
    spent_per_job: ratio(instance.dollarsSpent, instance.jobsCompleted),
    dollars_spent: instance.dollarsSpent,
    gone_reason: instance.goneReason,
    diagnosis: diagnosisView(instance, diagnosis),
  };
}

async function views(core: Core, instances: Instance[]): Promise<InstanceView[]> {
  const outlookOf = await readOutlooks(core);
  const ids = instances.map((instance) => instance.id);
  const diagnoses = await latestDiagnoses(core, ids);
  return instances.map((instance) => instanceView(instance, outlookOf(instance), diagnoses.get(instance.id)));
}

export async function fleetReport(core: Core): Promise<FleetReport> {
  const instances = instancesInView(core, await liveInstances(core));
  return { instances: await views(core, instances), dollars_per_hour: fleetDollarsPerHour(instances) };
}

/** Our latest rentals that are gone, newest first. */
export async function pastInstances(core: Core): Promise<InstanceView[]> {
  const where = { state: "gone", managed: true, pool: core.pool } as const;
  return views(
    core,
    await core.db.instance.findMany({ where, orderBy: { id: "desc" }, take: PAST_INSTANCES }),
  );
}
