import type { Context } from "@/server/context";
import { minutesSince, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { truncate } from "@/server/core/text";
import type { Instance } from "@/server/db/types";
import { readDemand } from "@/server/demand/status";
import { cleanLog, type Log, latestPushes } from "@/server/instances/logs";
import { recentReport } from "@/server/instances/supervisor";
import { workloadNamed } from "@/server/workloads/all";
import { type HostVisit, probeHost } from "./host";
import { statusByTunnel } from "./tunnel";
import type { DiagnosisSettings, QueueStanding, RawEvidence } from "./types";
import { containerLog, lookUp, mayAskForLog } from "./vast";

/** A log that is requested after SSH has failed adds to the wait, so it gets less time. */
const LATE_LOG_TIMEOUT_MS = 4 * SECOND_MS;

type Listed = Pick<RawEvidence, "vast" | "vastError">;

/** Asks every source at once. One that fails leaves a gap, never an error. */
export async function collect(
  ctx: Context,
  asked: Instance,
  settings: DiagnosisSettings,
  diagnosisId: number,
): Promise<RawEvidence & { hostKey: string | null }> {
  // For an instance that is not ours, only what vast.ai lists is read.
  const ourVastId = asked.managed ? asked.vastId : null;
  const listing = askVast(ctx, asked.vastId, diagnosisId);
  const visiting = listing.then((found) => visitHost(ctx, asked, found, settings));
  const [listed, visit, tunnelBody, containerLogs] = await Promise.all([
    listing,
    visiting,
    ourVastId === null ? null : statusByTunnel(ctx, asked, settings.status_url),
    ourVastId === null ? [] : askForLog(ctx, ourVastId, visiting),
  ]);

  // Our own records are read last: the machine may have become ready while SSH hung.
  const instance = await ctx.db.instance.findUniqueOrThrow({ where: { id: asked.id } });
  const pushes = await latestPushes(ctx, instance.id);
  const demand = await readDemand(ctx, settings);
  const statusBody = (visit.ok ? visit.statusBody : null) ?? tunnelBody;
  return {
    ...listed,
    now: ctx.clock.now(),
    settings,
    instance,
    queue: demand.stale ? null : queueStanding(instance, ctx.clock.now()),
    host: visit.ok ? visit.reading : null,
    hostKey: visit.ok ? visit.hostKey : null,
    sshError: visit.ok ? null : visit.error,
    status:
      statusBody === null
        ? null
        : (workloadNamed(settings.workload).readDaemon?.(statusBody, (text) => cleanLog(ctx, text)) ?? null),
    supervisor: (visit.ok ? visit.reading.supervisor : null) ?? recentReport(instance, ctx.clock.now()),
    logs: [...(visit.ok ? visit.reading.logFiles : []), ...pushes.logs, ...containerLogs],
    lastPushAt: pushes.lastAt,
  };
}

async function askVast(ctx: Context, vastId: number | null, diagnosisId: number): Promise<Listed> {
  try {
    const row = vastId === null ? null : await lookUp(ctx, vastId, diagnosisId);
    const statusMessage = row?.statusMessage ? cleanLog(ctx, row.statusMessage) : null;
    return { vast: row && { ...row, statusMessage }, vastError: null };
  } catch (error) {
    return { vast: null, vastError: truncate(cleanLog(ctx, describeError(error)), 300) };
  }
}

/** vast.ai serves few logs at once, so when it is busy only the machines that SSH could not reach try again. */
async function askForLog(ctx: Context, vastId: number, visiting: Promise<HostVisit>): Promise<Log[]> {
  if (mayAskForLog(ctx)) return containerLog(ctx, vastId);
  return !(await visiting).ok && mayAskForLog(ctx) ? containerLog(ctx, vastId, LATE_LOG_TIMEOUT_MS) : [];
}

async function visitHost(
  ctx: Context,
  instance: Instance,
  { vast, vastError }: Listed,
  settings: DiagnosisSettings,
): Promise<HostVisit> {
  if (!instance.managed) return { ok: false, error: "not tried, because the instance is not ours" };
  if (vast) return probeHost(ctx, instance, vast, settings);
  return { ok: false, error: `its address is unknown: ${vastError ?? "vast.ai does not list it"}` };
}

function queueStanding(instance: Instance, now: Date): QueueStanding | null {
  const { workerAlive, workerSeenAt, readyAt, bootedAt, jobsHeld, completedLast15m, failedLast15m } =
    instance;
  if (workerAlive === null) return null;
  const lastSign = new Date(Math.max(Number(workerSeenAt), Number(readyAt), Number(bootedAt)));
  const silentMinutes = workerAlive ? 0 : Math.max(0, minutesSince(lastSign, now));
  return { alive: workerAlive, silentMinutes, jobsHeld, completedLast15m, failedLast15m };
}
