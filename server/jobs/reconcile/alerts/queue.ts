import type { AlertInput } from "@/server/alerts/raise";
import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import { MINUTE_MS, minutesSince } from "@/server/core/clock";
import { counted, duration } from "@/server/core/format";
import { isAlternating } from "@/server/demand/swings";
import type { DemandReading } from "@/server/demand/types";
import { isFailingJobs, isSilent, stoppedByItself } from "@/server/health/condition";
import { isBlocked } from "@/server/pools/queue-watch";
import { missedTarget } from "@/server/pools/wait-target";
import { noticeAlerts } from "./notices";
import { alert, type Standing } from "./standing";

/** A single failed reading is common, so the operator is paged only when the failures last. */
const STALE_PAGES_AFTER_MINUTES = 2;

const NO_HELP_PAGES_AFTER_MINUTES = 5;
const NOTHING_FINISHES_MINUTES = 30;

export function queueAlerts(standing: Standing): AlertInput[] {
  const { demand, pool } = standing.tick.picture;
  const { reading } = demand;
  if (pool.deleting) return [];
  // These alerts use the last good reading, so an outage does not clear them.
  const ofQueue = reading
    ? [workersDead, waitTarget, nothingFinishing, blocked, alternating].flatMap(
        (each) => each(standing, reading) ?? [],
      )
    : [];
  const ofPlan = standing.scaling.warnings.flatMap(({ code, message }) => {
    if (code === "deadline_at_risk") return alert(code, "critical", "A deadline is at risk", message);
    // Once jobs wait, `cap_reached` says the same.
    return standing.flags.demandQueued
      ? []
      : alert(code, "info", "The wait target cannot be met within the caps", message);
  });
  return [...staleDemand(standing), ...ofQueue, ...(reading ? noticeAlerts(reading) : []), ...ofPlan];
}

function staleDemand({ tick: { picture, now } }: Standing): AlertInput[] {
  const { error, failingSince } = picture.demand;
  return unreadable("stale_demand", "Demand", error, failingSince?.getTime() ?? null, now);
}

export function staleListing({ tick: { picture, now } }: Pick<Standing, "tick">): AlertInput[] {
  const { error, failingSinceMs } = picture.listing;
  return unreadable("stale_listing", "vast.ai's instance list", error, failingSinceMs, now);
}

function unreadable(
  kind: AlertInput["kind"],
  what: string,
  error: string | null,
  sinceMs: number | null,
  now: Date,
): AlertInput[] {
  if (error === null) return [];
  const lasting = now.getTime() - (sinceMs ?? 0) >= STALE_PAGES_AFTER_MINUTES * MINUTE_MS;
  const detail = `${error} The planner rents and releases nothing until it can.`;
  return [alert(kind, lasting ? "critical" : "info", `${what} cannot be read`, detail)];
}

/** Pages when workers have died or no machine is coming. An ordinary cold start is only informational. */
function workersDead(standing: Standing, reading: DemandReading): AlertInput | null {
  const { tick, flags, starting, approvals, scaling } = standing;
  if (!flags.workersDead) return null;
  const casualties = tick.picture.instances.some(
    (each) => isSilent(each) || isFailingJobs(each) || stoppedByItself(each),
  );
  const died = standing.minutesHeld("workers_died", casualties || standing.heldBefore("workers_died")) >= 0;
  const helpComing = starting.length > 0 || approvals.some(({ kind }) => kind === "rent" || kind === "start");
  const abandoned =
    standing.minutesHeld("no_help", !helpComing && scaling.wantedMachines !== 0) >=
    NO_HELP_PAGES_AFTER_MINUTES;

  const [first] = starting
    .map((each) => scaling.estimates.startupMinutes - minutesSince(each.bootedAt, tick.now))
    .sort((a, b) => a - b);
  const help =
    first === undefined
      ? (whyHeld(standing) ?? "No machine is starting.")
      : `${counted(starting.length, "machine is", "machines are")} starting, the first due ${first > 0 ? `in ${duration(first)}` : "now"}.`;
  const title = died
    ? "The workers have died, and jobs are waiting"
    : "Jobs are waiting, and no worker is up";
  return alert(
    "workers_dead",
    died || abandoned ? "critical" : "info",
    title,
    `${counted(reading.pending, "job waits", "jobs wait")}. ${help}`,
  );
}

function isGathering({ scaling }: Standing): boolean {
  return scaling.constraint?.kind === "gather_work";
}

function whyHeld({ scaling: { constraint } }: Standing): string | null {
  return constraint && inFull(explain(constraint));
}

function waitTarget(standing: Standing, reading: DemandReading): AlertInput | null {
  const { tick, scaling } = standing;
  const missed = missedTarget(reading, tick.settings);
  if (!missed) return null;
  const detail = `The oldest ${missed.type ?? "waiting"} job has waited ${duration(missed.waitedMinutes)}, and the target is ${duration(missed.targetMinutes)}. ${whyHeld(standing) ?? scaling.summary}`;
  return alert("wait_target", "warning", "Jobs are waiting longer than the target", detail);
}

/** Catches what the other alerts miss, such as dead workers behind a source that does not list workers. */
function nothingFinishing(standing: Standing, reading: DemandReading): AlertInput | null {
  const { demand, queueWatch } = standing.tick.picture;
  const isExplained =
    !reading.running && (standing.flags.workersDead || isBlocked(queueWatch) || isGathering(standing));
  const stalled = reading.pending > 0 && reading.completedLast15m === 0 && !isExplained;
  const lasting = standing.minutesHeld("nothing_finishes", stalled) >= NOTHING_FINISHES_MINUTES;
  // While demand cannot be read, keep this alert but do not raise it, because jobs may be finishing unseen.
  if (!lasting || (demand.stale && !standing.heldBefore("nothing_finished"))) return null;
  standing.minutesHeld("nothing_finished", true);
  const held = reading.running === null ? "" : ` and workers hold ${reading.running}`;
  const detail = `${counted(reading.pending, "job waits", "jobs wait")}${held}, yet none has finished for ${NOTHING_FINISHES_MINUTES} minutes.`;
  return alert("nothing_finishing", "critical", "Jobs are waiting, and none is finishing", detail);
}

function blocked({ tick }: Standing, reading: DemandReading): AlertInput | null {
  if (!isBlocked(tick.picture.queueWatch)) return null;
  const detail = `Ready, idle workers have left ${counted(reading.pending, "job")} waiting for 10 minutes. One machine is kept for them.`;
  return alert("blocked", "warning", "The waiting work is blocked", detail);
}

function alternating({ tick }: Standing): AlertInput | null {
  if (!isAlternating(tick.picture.queueWatch.swings)) return null;
  const detail =
    "The waiting jobs keep vanishing faster than any worker could do them, and coming back. The source may be answering from two places. No machine is released on an empty reading while this lasts.";
  return alert("demand_alternates", "warning", "Demand alternates between full and empty", detail);
}
