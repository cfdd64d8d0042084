import { z } from "zod";
import { parseJson } from "@/server/core/body";
import { MINUTE_MS } from "@/server/core/clock";
import { type Instance, MAX_INT } from "@/server/db/types";
import type { Suspicion } from "./suspicion";

const count = z.int().min(0).max(MAX_INT);

/** What worker/supervisor.sh writes to its `status` file, and worker/report.sh sends. */
export const supervisorStatus = z.object({
  state: z.enum([
    /** `worker_onstart` is still running. */
    "preparing",
    "onstart_failed",
    /** The image lacks a program that the supervisor needs. */
    "missing_program",
    "awaiting_tunnels",
    /** The worker runs, and is not ready yet. */
    "loading",
    "ready",
    /** The worker has exited, and the supervisor pauses before the next try. */
    "restarting",
    /** The worker has had its TERM, and has not ended yet. */
    "finishing",
    "ended",
    /** The supervisor itself has been killed. */
    "lost",
  ]),
  /** The drain that it is obeying, by the number that we gave it. */
  drain: count.nullable().default(null),
  /** How many times in a row the worker has exited soon after its start. */
  crashes: count.default(0),
  exit_status: count.nullable().default(null),
  /** Whether the latest TERM killed a ready worker outright; null until one has had a TERM. */
  died_on_term: z.boolean().nullable().default(null),
});
export type SupervisorStatus = z.infer<typeof supervisorStatus>;

/** The latest status that the listener received. */
export type SupervisorReport = SupervisorStatus & {
  atMs: number;
  /** Since when its worker has been wanted and not ready; null while it is ready, or drains. */
  unreadySinceMs: number | null;
};

/** The listener stores a report at least once a minute. */
const RECENT_MS = 3 * MINUTE_MS;

/** This many exits in a row are a crash loop. With the supervisor's back-off they take at least seven seconds. */
const CRASH_LOOP_EXITS = 4;

/** Null when the supervisor has said nothing since the machine's latest start. */
export function latestReport(
  instance: Pick<Instance, "supervisorReport" | "bootedAt">,
): SupervisorReport | null {
  const report = instance.supervisorReport as SupervisorReport | null;
  return report && report.atMs >= instance.bootedAt.getTime() ? report : null;
}

export function recentReport(
  instance: Pick<Instance, "supervisorReport" | "bootedAt">,
  now: Date,
): SupervisorReport | null {
  const report = latestReport(instance);
  return report && now.getTime() - report.atMs < RECENT_MS ? report : null;
}

/** Finds the status in what SSH printed, which may begin with a greeting. */
export function parseSupervisorStatus(output: string): SupervisorStatus | null {
  return supervisorStatus.safeParse(parseJson(/^\{"state".*$/m.exec(output)?.[0] ?? "")).data ?? null;
}

/** Why its supervisor's reports call for a diagnosis; null when they do not. */
export function supervisorTrouble(
  instance: Pick<Instance, "supervisorReport" | "bootedAt" | "readyAt">,
  now: Date,
): Suspicion | null {
  const report = recentReport(instance, now);
  if (!report)
    return (
      latestReport(instance) && { code: "supervisor_silent", reason: "Its supervisor has stopped reporting." }
    );
  if (isCrashLooping(report)) return { code: "crash_loop", reason: "Its worker keeps exiting." };
  if (report.state === "lost") return { code: "supervisor_lost", reason: "Its supervisor has been killed." };
  if (report.state === "onstart_failed")
    return { code: "onstart_failed", reason: "Its on-start script gave up." };
  if (report.state === "missing_program")
    return { code: "missing_program", reason: "Its image lacks a program." };
  const isLongUnready = now.getTime() - (report.unreadySinceMs ?? Infinity) >= RECENT_MS;
  return instance.readyAt !== null && isLongUnready
    ? { code: "no_longer_ready", reason: "Its worker is no longer ready." }
    : null;
}

/** A worker that has come up again after its crashes gets the chance to stay up. */
export function isCrashLooping({ state, crashes }: SupervisorStatus): boolean {
  return crashes >= CRASH_LOOP_EXITS && (state === "restarting" || state === "loading");
}
