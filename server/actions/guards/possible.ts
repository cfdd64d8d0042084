import { isOperator } from "@/server/core/actor";
import { contractHasEnded, isOutbid } from "@/server/db/instance-state";
import type { Action, InstanceState } from "@/server/db/types";
import { duplicates, nameOf } from "@/server/instances/lookup";
import { type Case, type InstanceCase, isGrowth, namesInstance, type Objection, refuse } from "../case";
import type { InstanceRequest } from "../types";

const BOOTED: InstanceState[] = ["loading", "parameters", "benchmark", "running", "draining"];

const ALLOWED_FROM: Record<InstanceRequest["kind"], InstanceState[]> = {
  stop: BOOTED,
  reboot: BOOTED,
  start: ["stopped"],
  drain: ["running"],
  undrain: ["draining", "running"],
  destroy: [...BOOTED, "unconfirmed", "stopped", "destroying"],
};

/** Refuses what cannot be done in the current state of the instance or the installation. */
export function possible(subject: Case): Objection | null {
  if (subject.situation.deleting && (isGrowth(subject) || subject.request.kind === "set_capacity")) {
    return refuse(
      409,
      "pool_deleting",
      `The pool ${subject.situation.pool} has been deleted, so it gets no machine.`,
    );
  }
  if (subject.request.kind === "rent" && subject.situation.settings.worker_image === null) {
    return refuse(409, "no_worker_image", { kind: "no_worker_image", pool: subject.situation.pool });
  }
  // While storage is low or a rental is duplicated, a new machine could cost money that we cannot account for.
  const { storageProblem, instances, fleet } = subject.situation;
  if (isGrowth(subject) && storageProblem !== null) return refuse(503, "storage_low", storageProblem);
  if (isGrowth(subject) && duplicates([...instances, ...fleet.others]).length > 0) {
    return refuse(
      503,
      "duplicate_rental",
      "Two instances share a label. Nothing is rented until one is gone.",
    );
  }
  return namesInstance(subject) ? possibleForInstance(subject) : null;
}

function possibleForInstance({
  request: { kind, cause },
  asker,
  target: { instance, open },
  situation,
}: InstanceCase): Objection | null {
  const cannot = (code: string, why: string): Objection =>
    refuse(409, code, `Cannot ${kind} ${nameOf(instance)}: ${why}.`);

  const notDrained = kind === "undrain" && instance.state === "running" && !instance.cordonedByUs;
  if (!ALLOWED_FROM[kind].includes(instance.state) || notDrained)
    return cannot("wrong_state", `it is ${instance.state}`);
  if (instance.vastId === null && instance.createSentAt !== null) {
    return cannot("not_listed_yet", "vast.ai has not listed it yet");
  }
  if (cause === "outbid" && !isOutbid(instance)) return cannot("not_outbid", "it has resumed");
  if (kind === "start" && isOutbid(instance)) {
    return cannot("outbid", "it was outbid, and can run only when the other renter leaves");
  }
  if (kind === "start" && contractHasEnded(instance, situation.now)) {
    return cannot("contract_ended", "its contract has ended");
  }
  // A destroy overrides any open action except another destroy, and any other action overrides a pending cordon change.
  // The operator's destroy also replaces an unsent destroy by the planner or the agent.
  const givesWay = (action: Action): boolean =>
    action.unsent !== null && isOperator(asker.actor) && !isOperator(action.actor);
  const inTheWay = open.find((action) =>
    kind === "destroy"
      ? action.kind === kind && !givesWay(action)
      : action.kind === kind || !["drain", "undrain", "rent"].includes(action.kind),
  );
  return inTheWay ? cannot("action_under_way", `a ${inTheWay.kind} is under way`) : null;
}
