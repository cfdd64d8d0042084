import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import { isCrashLooping, latestReport, type SupervisorStatus } from "@/server/instances/supervisor";
import { supervisorLine } from "../evidence/report";
import type { Evidence, Line } from "../evidence/types";
import { isCertain, matchSignatures } from "../signatures/all";
import type { Cause } from "../signatures/define";
import { explained, type Ruling, ruling } from "./ruling";

const LAST_LINES = 5;

const ON_ITS_WAY: Partial<Record<SupervisorStatus["state"], string>> = {
  preparing: "It is running `worker_onstart`.",
  awaiting_tunnels: "Its worker waits for the tunnels to come up.",
  loading: "Its worker is running, and is not ready yet.",
  restarting: "Its worker is about to be started again.",
};

const LOST: Cause = {
  cause: "supervisor_lost",
  summary: "Its supervisor has been killed, so its worker can be neither restarted nor drained.",
  rebootHelps: true,
};

const MISSING_PROGRAM: Cause = {
  cause: "missing_program",
  summary:
    "Its image lacks `curl` or `awk`, which the supervisor needs. Add them to the image, or install them in `worker_onstart`.",
  shared: true,
};

const UNHEARD: Cause = {
  cause: "listener_unreachable",
  summary: "Its worker is ready, but its supervisor's reports do not reach the worker listener.",
  shared: true,
};

/** Rules on the supervisor's status. Returns null when there is none, or when its worker is ready. */
export function ruleOnSupervisor(evidence: Evidence): Ruling | null {
  const { supervisor, instance, settings, now } = evidence;
  if (!supervisor) return null;
  const { state, crashes, exit_status } = supervisor;
  const lines = [...lastWords(evidence), supervisorLine(supervisor)];
  const match = matchSignatures(evidence).find((each) => isCertain(each));

  if (state === "lost") return explained("failed", LOST, lines, match);
  if (state === "missing_program") return ruling("failed", MISSING_PROGRAM, lines);
  if (state === "onstart_failed") {
    const summary = `\`worker_onstart\` gave up with status ${exit_status}, so its worker was never started.`;
    return explained("failed", { cause: "setup_died", summary, shared: true }, lines, match);
  }
  if (isCrashLooping(supervisor)) {
    const summary = `Its worker is in a crash loop: it has exited ${crashes} times in a row, the last with status ${exit_status}.`;
    return explained("failed", { cause: "crash_loop", summary, shared: true }, lines, match);
  }
  if (state === "finishing" || state === "ended") {
    const summary =
      state === "ended" ? "Its worker has ended for a drain." : "Its worker is finishing, and then ends.";
    return ruling(instance.readyAt ? "healthy" : "starting", { cause: "drained", summary }, lines);
  }

  const report = latestReport(instance);
  const since = instance.readyAt === null ? instance.bootedAt : new Date(report?.unreadySinceMs ?? now);
  const isLate = minutesSince(since, now) >= settings.max_startup_minutes;
  const doing = ON_ITS_WAY[state];
  if (!doing) {
    const isUnheard = instance.readyAt === null && report === null;
    return isUnheard ? ruling(isLate ? "failed" : "degraded", UNHEARD, lines) : null;
  }
  if (isLate) {
    const summary = `It is not ready after ${duration(minutesSince(since, now))}. ${doing}`;
    return explained("failed", { cause: "startup_overdue", summary, shared: true }, lines, match);
  }
  if (match?.fatal && !evidence.movement.moving)
    return ruling("failed", match, [...match.lines, supervisorLine(supervisor)]);
  if (crashes === 0) return ruling("starting", { cause: state, summary: doing }, lines);
  const summary = `Its worker has exited with status ${exit_status}, and gets another try.`;
  return explained("degraded", { cause: "worker_exited", summary, shared: true }, lines, match);
}

/** Returns the end of the worker's own output, as read over SSH or else as the worker pushed it. */
function lastWords({ lines }: Evidence): Line[] {
  const own = lines.current.filter(({ text }) => !/^\S+ fleetwarden: (?!Not ready)/.test(text));
  const copies = own.filter(({ source }) => source === "worker");
  return (copies.length > 0 ? copies : own.filter(({ source }) => source === "pushed:worker")).slice(
    -LAST_LINES,
  );
}
