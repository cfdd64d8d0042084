import { explain } from "@/server/constraints/explain";
import { inFull } from "@/server/constraints/explanation";
import type { Constraint } from "@/server/constraints/types";
import { isOperator } from "@/server/core/actor";
import { failedBenchmark } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { type BriefDiagnosis, isFresh, plannerMaxAgeSeconds } from "@/server/health/condition";
import type { Deal } from "@/server/market/bids";
import { allBooks, isOverspending } from "@/server/money/budget";
import { waitingJobs } from "@/server/pools/queue-watch";
import type { Situation, Target } from "./situation";
import { isOverCap } from "./true-cause";
import type { ActionRequest, Asker, Cause, InstanceRequest, Mandate, Refusal } from "./types";

/** One request as the guards see it. A request for several machines makes one case for each machine. */
export interface Case {
  request: ActionRequest;
  asker: Asker;
  mandate: Mandate | null;
  situation: Situation;
  /** Set when the request names an instance. */
  target: Target | null;
  /** Set when a rental has been matched with an offer. */
  offer: OfferTerms | null;
}

/** The part of an offer that is judged and recorded. An unsent rental's record can stand in for it. */
export type OfferTerms = Pick<Instance, "hostId" | "gpuName" | "gpuCount" | "dollarsPerHour"> &
  Pick<Deal, "downloadDollarsPerGb" | "bid"> & { id: number | null };

export type InstanceCase = Case & { request: InstanceRequest; target: Target };

export type Objection = { constraint?: Constraint } & (
  | ({ to: "refuse" } & Refusal)
  | { to: "ask" | "observe"; code: string; message: string }
);

/** A pure check of one request. It returns null to let the request pass. */
export type Guard = (subject: Case) => Objection | null;

/** Refuses for a constraint, or with a sentence when the reason concerns only this request. */
export function refuse(status: number, code: string, why: Constraint | string): Objection {
  return typeof why === "string"
    ? { to: "refuse", status, code, message: why }
    : { to: "refuse", status, code, message: inFull(explain(why)), constraint: why };
}

/** Sends the request to the operator, unless the operator has made or approved it. */
export function ask(subject: Case, code: string, message: string): Objection | null {
  return subject.mandate || isOperator(subject.asker.actor) ? null : { to: "ask", code, message };
}

export function namesInstance(subject: Case): subject is InstanceCase {
  return subject.target !== null;
}

export function isRelease(
  subject: Case,
): subject is InstanceCase & { request: { kind: "stop" | "destroy" } } {
  return namesInstance(subject) && (subject.request.kind === "stop" || subject.request.kind === "destroy");
}

export function isGrowth({ request }: Case): boolean {
  return request.kind === "rent" || request.kind === "start";
}

/** Whether this is a new decision by the planner or the agent, rather than a follow-up to an earlier one. */
export function isAutomatic({ asker, mandate }: Case): boolean {
  return !isOperator(asker.actor) && mandate?.kind !== "follow_up";
}

/** The drain whose stop or destroy this request is; null for any other request. */
export function drainEndedBy(subject: Case): Action | null {
  const { mandate, target } = subject;
  const follows = mandate?.kind === "follow_up" && mandate.parentId === target?.drain?.id;
  return follows && isRelease(subject) ? subject.target.drain : null;
}

/**
 * Whether the planner or the agent decided this, or it ends one of their drains. Removing a duplicate does not count.
 */
export function isAutomaticStep(subject: Case): boolean {
  if (isAutomatic(subject)) return true;
  return (
    drainEndedBy(subject) !== null && !isOperator(subject.asker.actor) && causeOf(subject) !== "duplicate"
  );
}

export function causeOf({ request, asker }: Case): Cause | null {
  return asker.actor === "planner" && "cause" in request ? (request.cause ?? null) : null;
}

/** Whether a cap requires this release. The operator set the cap, so enforcing it needs no approval. */
export function isForcedByCap(subject: Case): boolean {
  // The planner counts on every drain under way to bring the fleet under a cap, whatever the drain was for.
  if (drainEndedBy(subject)) return isOverCap(subject.situation);
  const cause = causeOf(subject);
  return cause === "cap" || (cause === "stuck" && allBooks(subject.situation).some(isOverspending));
}

export function isForced({ request, asker }: InstanceCase): boolean {
  return request.force === true && isOperator(asker.actor);
}

/** Unknown demand counts as waiting work. */
export function workMayWait({ demand }: Situation): boolean {
  return demand.stale || !demand.reading || waitingJobs(demand.reading) > 0;
}

/** The target's diagnoses that can justify this request, newest first. */
export function freshDiagnoses({
  target,
  asker,
  situation: { settings, now },
}: InstanceCase): BriefDiagnosis[] {
  const maxAgeSeconds =
    asker.actor === "planner" ? plannerMaxAgeSeconds(settings) : settings.diagnosis_max_age_seconds;
  return target.diagnoses.filter((diagnosis) => isFresh(diagnosis, target.instance, maxAgeSeconds, now));
}

export function hasFailed(subject: InstanceCase): boolean {
  return freshDiagnoses(subject)[0]?.finding === "failed" || failedBenchmark(subject.target.instance);
}
