import { isAgent } from "@/server/core/actor";
import { isInService } from "@/server/db/instance-state";
import { isDisproved } from "@/server/health/condition";
import { nameOf } from "@/server/instances/lookup";
import {
  ask,
  type Case,
  causeOf,
  freshDiagnoses,
  hasFailed,
  type InstanceCase,
  isForced,
  isRelease,
  namesInstance,
  type Objection,
  refuse,
  workMayWait,
} from "../case";

/**
 * Requires a fresh diagnosis before the agent or the operator stops, reboots or destroys a machine, and before the
 * planner treats one as failed. The operator can force the request.
 */
export function noGuesses(subject: Case): Objection | null {
  if (!namesInstance(subject) || !(isRelease(subject) || subject.request.kind === "reboot")) return null;
  if (subject.mandate?.kind === "follow_up" || isForced(subject)) return null;
  if (subject.asker.actor === "planner") return plannerHasProof(subject);
  // The diagnosis was fresh when the agent asked, and the operator has seen it since.
  if (subject.mandate) return null;

  const { instance } = subject.target;
  const looks = freshDiagnoses(subject).filter(
    ({ requestedBy }) => !isAgent(subject.asker.actor) || requestedBy !== "planner",
  );
  if (looks.length === 0) {
    return refuse(
      428,
      "diagnosis_required",
      `Diagnose ${nameOf(instance)} first: there is no fresh diagnosis of it.`,
    );
  }
  if (hasFailed(subject)) return null;

  const finding = freshDiagnoses(subject)[0]?.finding;
  if (isInService(instance) && instance.jobsHeld !== 0) {
    return ask(subject, "holds_jobs", `The finding is ${finding}, not failed, and it may hold jobs.`);
  }
  return workMayWait(subject.situation)
    ? ask(subject, "jobs_waiting", `The finding is ${finding}, not failed, and jobs may be waiting.`)
    : null;
}

function plannerHasProof(subject: InstanceCase): Objection | null {
  if (causeOf(subject) !== "unhealthy" && subject.request.kind !== "reboot") return null;
  const { instance, diagnoses } = subject.target;
  const [latest] = diagnoses;
  const stillFailed =
    subject.mandate !== null && latest?.finding === "failed" && !isDisproved(latest, instance);
  if (hasFailed(subject) || stillFailed) return null;
  return refuse(428, "diagnosis_required", `No fresh diagnosis shows that ${nameOf(instance)} has failed.`);
}
