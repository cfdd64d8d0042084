import { duration } from "@/server/core/format";
import { isTunnelGivenUp, tunnelDownMinutes } from "@/server/health/tunnel";
import { isGpuWorking } from "@/server/instances/gpu";
import { recentReport } from "@/server/instances/supervisor";
import type { Evidence } from "../evidence/types";
import { type Ruling, ruling } from "./ruling";

/**
 * A worker without its tunnel falls silent, crashes or never starts. So while the tunnel is down, it replaces the cause
 * in the ruling `otherwise`, and the host is not blamed.
 */
export function underBrokenTunnel(evidence: Evidence, otherwise: Ruling): Ruling {
  const { instance, settings, now } = evidence;
  const minutes = tunnelDownMinutes(instance, now);
  if (minutes === null) return otherwise;

  const summary = `Its tunnel is down: ${instance.tunnelError}.`;
  if (getsBy(evidence)) return { ...otherwise, summary: `${otherwise.summary} ${summary}`, shared: true };

  const text = `the tunnel has been down for ${duration(minutes)}`;
  const isLost = isTunnelGivenUp(instance, settings, now) && !seemsAtWork(evidence);
  const neverStarted = instance.readyAt === null && otherwise.cause === "startup_overdue";
  const finding = isLost || (neverStarted && otherwise.finding === "failed") ? "failed" : "degraded";
  const found = ruling(finding, { cause: "tunnel_down", summary, shared: true }, [
    { source: "records", text },
  ]);
  return { ...found, lines: [...found.lines, ...otherwise.lines] };
}

/** Whether the worker manages without the tunnel. It may reach the queue another way, or not need it just now. */
function getsBy({ instance, queue, now }: Evidence): boolean {
  return (instance.workerId !== null && queue?.alive === true) || isGpuWorking(instance, now);
}

/** Whether a supervised worker may still be on a job, as it can when only one of several tunnels is down. */
function seemsAtWork({ instance, now }: Evidence): boolean {
  const state = recentReport(instance, now)?.state;
  return (
    state === "finishing" || (state === "ready" && instance.jobsHeld !== 0 && instance.idleSeconds === 0)
  );
}
