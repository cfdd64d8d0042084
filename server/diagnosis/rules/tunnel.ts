import { duration } from "@/server/core/format";
import { isTunnelGivenUp, tunnelDownMinutes } from "@/server/health/tunnel";
import { isGpuWorking } from "@/server/instances/gpu";
import { recentReport } from "@/server/instances/supervisor";
import type { Evidence } from "../evidence/types";
import { type Ruling, ruling } from "./ruling";

/**
 * A worker without its tunnel falls silent, crashes or never starts, so the tunnel is named in place of whatever
 * `otherwise` made of that, and the host is not blamed.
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

/** It may have a way of its own to the queue, or need the broken tunnel for nothing that it is doing. */
function getsBy({ instance, queue, now }: Evidence): boolean {
  return (instance.workerId !== null && queue?.alive === true) || isGpuWorking(instance, now);
}

/** Only one tunnel of several may be down. If it has no job after all, its supervisor can still drain it. */
function seemsAtWork({ instance, now }: Evidence): boolean {
  const state = recentReport(instance, now)?.state;
  return (
    state === "finishing" || (state === "ready" && instance.jobsHeld !== 0 && instance.idleSeconds === 0)
  );
}
