import { z } from "zod";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { type Diagnosis, Finding, type Instance, type InstanceState } from "@/server/db/types";
import type { Report } from "@/server/diagnosis/evidence/report";
import { stageDeadline } from "@/server/health/deadlines";
import { withLiveJobs } from "@/server/workloads/curio/status";
import type { DaemonStatus } from "@/server/workloads/types";
import { type InstanceView, instanceView } from "./fleet";
import { readOutlooks } from "./outlook";
import { iso, timeSchema } from "./wire";

const SHOWN_DIAGNOSES = 20;
const SHOWN_STAGES = 30;

const findingSchema = z.object({
  id: z.number(),
  finding: z.enum(Finding),
  cause: z.string().describe("A stable name, such as `oom_kill`"),
  summary: z.string(),
  lines: z.array(z.string()).describe("The lines of evidence that show it"),
  explanation: z.string().nullable().describe("The diagnostic sub-agent's account"),
  shared: z.boolean().describe("The cause may lie outside the host"),
  reboot_helps: z.boolean(),
  reachable: z.boolean().describe("By SSH"),
  ssh_error: z.string().nullable(),
  requested_by: z.string(),
  reason: z.string(),
  at: timeSchema,
});

const evidenceSchema = z.object({
  sections: z.array(z.object({ source: z.string(), origin: z.enum(["records", "host"]), text: z.string() })),
  status: z.looseObject({}).nullable().describe("Part of the worker's `/status`, under its own names"),
});

export const diagnosisSchema = findingSchema.extend({
  evidence: evidenceSchema.nullable().describe("Null once it has expired"),
});

export type FindingView = z.infer<typeof findingSchema>;
export type DiagnosisView = z.infer<typeof diagnosisSchema>;

export interface InstanceReport {
  instance: InstanceView;
  runner_id: number | null;
  benchmark_jobs_per_hour: number | null;
  min_jobs_per_hour: number | null;
  ssh_host_key: string | null;
  stages: { id: number; state: InstanceState; at: string }[];
  /** When the instance will be diagnosed if it makes no progress in its current stage. */
  stage_deadline: string | null;
  dollars: Record<"working" | "idle" | "starting" | "stopped" | "downloads", number>;
  diagnosing: boolean;
  /** Newest first. */
  findings: FindingView[];
  /** From the latest diagnosis, without the jobs that have ended. */
  pipeline: { at: string; status: DaemonStatus } | null;
}

function findingView(row: Omit<Diagnosis, "evidence">): FindingView {
  return {
    id: row.id,
    finding: row.finding ?? "unknown",
    cause: row.cause ?? "",
    summary: row.summary ?? "",
    lines: row.lines,
    explanation: row.explanation,
    shared: row.shared,
    reboot_helps: row.rebootHelps,
    reachable: row.reachable ?? false,
    ssh_error: row.sshError,
    requested_by: row.requestedBy,
    reason: row.reason,
    at: (row.finishedAt ?? row.requestedAt).toISOString(),
  };
}

export function diagnosisView(row: Diagnosis): DiagnosisView {
  return { ...findingView(row), evidence: row.evidence as Report | null };
}

export async function readDiagnosis({ db }: Core, id: number, of?: Instance): Promise<DiagnosisView> {
  const row = await db.diagnosis.findFirst({ where: { id, instanceId: of?.id, finishedAt: { not: null } } });
  const whose = of ? ` of instance ${of.vastId}` : "";
  if (!row) throw new Problem(404, "no_such_diagnosis", `No finished diagnosis${whose} has the id ${id}.`);
  return diagnosisView(row);
}

export async function instanceReport(core: Core, instance: Instance): Promise<InstanceReport> {
  const { db } = core;
  const where = { instanceId: instance.id };
  const newest = { where, orderBy: { id: "desc" } } as const;
  const outlook = (await readOutlooks(core))(instance);
  const stages = await db.stateChange.findMany({ ...newest, take: SHOWN_STAGES });
  const diagnoses = await db.diagnosis.findMany({
    ...newest,
    take: SHOWN_DIAGNOSES,
    omit: { evidence: true },
  });
  const finished = diagnoses.filter((row) => row.finishedAt !== null);
  const latest = finished[0] && (await db.diagnosis.findUnique({ where: { id: finished[0].id } }));
  const status = (latest?.evidence as Report | null | undefined)?.status;
  return {
    instance: instanceView(instance, outlook, latest ?? undefined),
    runner_id: instance.runnerId,
    benchmark_jobs_per_hour: instance.benchmarkJobsPerHour,
    min_jobs_per_hour: instance.minJobsPerHour,
    ssh_host_key: instance.sshHostKey,
    stages: stages.toReversed().map(({ id, state, at }) => ({ id, state, at: at.toISOString() })),
    stage_deadline: instance.managed ? iso(stageDeadline(instance, outlook.settings)) : null,
    dollars: await dollarsByCause(core, instance.id),
    diagnosing: finished.length < diagnoses.length,
    findings: finished.map(findingView),
    pipeline: latest && status ? { at: findingView(latest).at, status: withLiveJobs(status) } : null,
  };
}

async function dollarsByCause({ db }: Core, instanceId: number): Promise<InstanceReport["dollars"]> {
  const { _sum: sum } = await db.spend.aggregate({
    where: { instanceId },
    _sum: { working: true, idle: true, starting: true, stopped: true, downloads: true },
  });
  return {
    working: sum.working ?? 0,
    idle: sum.idle ?? 0,
    starting: sum.starting ?? 0,
    stopped: sum.stopped ?? 0,
    downloads: sum.downloads ?? 0,
  };
}
