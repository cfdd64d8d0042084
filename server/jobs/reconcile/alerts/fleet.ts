import type { AlertInput } from "@/server/alerts/raise";
import { minutesSince } from "@/server/core/clock";
import { counted } from "@/server/core/format";
import type { Instance } from "@/server/db/types";
import type { DemandReading } from "@/server/demand/types";
import { isCommonCauseStanding } from "@/server/health/brakes";
import { gpuIdleMinutes } from "@/server/instances/gpu";
import { isUnnamed } from "@/server/instances/holders";
import { duplicates } from "@/server/instances/lookup";
import { isDrainStuck } from "../follow-up";
import { doubtfulVariables, outOfContact } from "./rentals";
import { alert, listIds, type Standing } from "./standing";

const FAILING_AFTER_ATTEMPTS = 5;

/** The queue learns a new worker's name a little after the worker reports that it runs. */
const UNMATCHED_AFTER_MINUTES = 5;

const UNSEEN_AFTER_MINUTES = 30;

const HELD_AFTER_MINUTES = 10;

/** The refusals that come from a pause or a rejection, and so are no news to the operator. */
const OPERATORS_CHOICE = ["paused", "silenced"];

export function fleetAlerts(standing: Standing): AlertInput[] {
  return [approvals, brakes, rollouts, failingActions, strays, doubtfulVariables, outOfContact].flatMap(
    (each) => each(standing),
  );
}

/** One alert for each kind of request, so that ten releases do not page ten times. */
function approvals({ approvals: waiting }: Standing): AlertInput[] {
  const firsts = new Map(waiting.toReversed().map((action) => [`${action.actor} ${action.kind}`, action]));
  return [...firsts].map(([key, { actor, kind, reason, outcome }]) =>
    alert(
      "approval_waiting",
      "warning",
      `The ${actor} asks to ${kind.replace("_", " ")}`,
      `${reason} ${outcome}`,
      `approval ${key}`,
    ),
  );
}

function brakes({ tick: { picture }, approvals: waiting, instances }: Standing): AlertInput[] {
  const { commonCause, failedStarts, deaths } = picture.brakes;
  const alerts: AlertInput[] = [];
  if (commonCause && isCommonCauseStanding(picture.brakes)) {
    const troubled = instances.filter(({ id }) => commonCause.instanceIds.includes(id));
    const detail = `${commonCause.explanation} Instances ${listIds(troubled)} are kept, and one machine is rented to test it.`;
    alerts.push(
      alert(
        "common_cause",
        "critical",
        `${counted(commonCause.instanceIds.length, "worker")} in the same trouble`,
        detail,
      ),
    );
  }
  if (failedStarts) {
    const detail = `The last ${failedStarts.instanceIds.length} rentals failed to start. Read their logs, and check worker_image, worker_command, worker_onstart and worker_env. One machine starts at a time until one works.`;
    alerts.push(alert("brake", "critical", "New machines fail to start", detail, "brake failed starts"));
  }
  if (deaths) {
    const detail = `${deaths.instanceIds.length} machines started well and then died, one after another. Look for a job that kills whatever takes it. No host is banned, and one machine at a time is rented until one survives.`;
    alerts.push(alert("brake", "critical", "Machines die at work", detail, "brake deaths"));
  }
  const heldBack = waiting.filter(({ code }) => code === "unhealthy_brake");
  if (heldBack.length > 0) {
    const detail = `Too many have gone as unhealthy in 15 minutes, so ${listIds(heldBack)} wait for approval.`;
    alerts.push(alert("brake", "warning", "Many machines are failing at once", detail, "brake unhealthy"));
  }
  return alerts;
}

function rollouts({ rollout: { memory, heldUp }, minutesHeld }: Standing): AlertInput[] {
  if (memory.failure !== null)
    return [alert("rollout_stopped", "warning", "The new image or settings have failed", memory.failure)];
  const minutes = minutesHeld("rollout_held", heldUp !== null && !OPERATORS_CHOICE.includes(heldUp.code));
  if (!heldUp || minutes < HELD_AFTER_MINUTES) return [];
  return [alert("rollout_held", "warning", "Outdated machines cannot be replaced", heldUp.message)];
}

function failingActions({ tick: { picture } }: Standing): AlertInput[] {
  const failing = picture.open.filter(
    ({ attempts, outcome }) => attempts >= FAILING_AFTER_ATTEMPTS && outcome !== null,
  );
  return [...new Set(failing.map(({ kind }) => kind))].map((kind) => {
    const these = failing.filter((action) => action.kind === kind);
    const detail = `Instances ${listIds(these)}: ${these[0]?.outcome} It is tried again until it works.`;
    return kind === "destroy"
      ? alert("destroy_failing", "critical", "A destroy keeps failing, and the machine still bills", detail)
      : alert("action_failing", "warning", `A ${kind} keeps failing`, detail, `failing ${kind}`);
  });
}

/** Whether nothing shows if the machine works, so that it could sit idle and never be released. */
function isUnseen(instance: Instance, reading: DemandReading | null, now: Date): boolean {
  if (reading?.pending !== 0 || instance.supervised || !isUnnamed(instance, reading)) return false;
  return gpuIdleMinutes(instance, now) === null && (reading.running === null || instance.idleSeconds > 0);
}

function strays({ tick: { picture, now }, instances, minutesHeld }: Standing): AlertInput[] {
  const listsWorkers = Boolean(picture.demand.reading?.workers);
  const unmatched = instances.filter(
    ({ state, workerId, readyAt }) =>
      listsWorkers &&
      state === "running" &&
      workerId === null &&
      minutesSince(readyAt ?? now, now) >= UNMATCHED_AFTER_MINUTES,
  );
  const stuck = instances.filter((each) => isDrainStuck(each, picture.drains.get(each.id), now));
  const unseen = instances.filter((each) => isUnseen(each, picture.demand.reading, now));
  const lasting = minutesHeld("nothing_shows_work", unseen.length > 0) >= UNSEEN_AFTER_MINUTES;
  const groups = [
    [
      lasting ? unseen : [],
      "work_unseen",
      "Nothing shows whether some machines work",
      "are kept although no job waits: the queue does not say what they hold, and their GPUs cannot be read.",
    ],
    [
      unmatched,
      "unmatched",
      "The queue does not list some machines",
      "are never taken for idle, so they will not be released. Match them by hand.",
    ],
    [
      stuck,
      "drain_stuck",
      "A drain has lasted 45 minutes",
      "may still hold jobs. Approve their release, or let them finish.",
    ],
    [
      duplicates(instances),
      "invariant",
      "Two instances share a label",
      "are second copies of a rental. Nothing is rented until they are gone.",
    ],
  ] as const;
  return groups.flatMap(([these, kind, title, rest]) =>
    these.length > 0 ? alert(kind, "warning", title, `Instances ${listIds(these)} ${rest}`) : [],
  );
}
