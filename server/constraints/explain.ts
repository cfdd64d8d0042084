import { counted, dollars } from "@/server/core/format";
import type { Explanation } from "./explanation";
import type { Brake, Cap, Constraint, InstanceCap, PoolShare, SpendingCap } from "./types";

type Words = Pick<Explanation, "summary" | "message" | "lift" | "path"> &
  Partial<Pick<Explanation, "setting" | "value" | "until">>;

const POOLS_NAMED = 3;

/** The one place where a constraint is put into words: for the ledger, alerts, the console, the API and the agent. */
export function explain(constraint: Constraint): Explanation {
  const untilMs = "untilMs" in constraint ? constraint.untilMs : null;
  return {
    kind: constraint.kind,
    setting: null,
    value: null,
    pool: "pool" in constraint ? constraint.pool : null,
    until: untilMs === null ? null : new Date(untilMs).toISOString(),
    action_id: "actionId" in constraint ? constraint.actionId : null,
    ...wordsFor(constraint),
  };
}

function wordsFor(constraint: Constraint): Words {
  switch (constraint.kind) {
    case "instance_cap":
    case "spending_cap":
      return cap(constraint);
    case "pool_share":
      return poolShare(constraint);
    case "failed_starts":
    case "deaths":
    case "common_cause":
    case "rentals_refused":
      return brake(constraint);
    case "paused":
      return {
        setting: "paused",
        value: true,
        summary: "renting is paused",
        message: "Fleetwarden is paused.",
        lift: "The pause lasts until the operator resumes.",
        path: "/",
      };
    case "observe":
      return {
        setting: "autonomy",
        value: "observe",
        summary: "Fleetwarden is only observing",
        message: "Autonomy is observe, so what would be done is only recorded.",
        lift: "Set autonomy to approve or auto to let it act.",
        path: "/go-live",
      };
    case "approval":
      return {
        setting: "autonomy",
        value: "approve",
        summary: "a rental needs your approval",
        message: `Request ${constraint.actionId} waits for approval until ${utc(constraint.untilMs)}.`,
        lift: "Approve it, or set autonomy to auto.",
        path: "/approvals",
      };
    case "rejected":
      return {
        summary: "a rental was rejected",
        message: `Request ${constraint.actionId} was rejected, so the planner does not ask again until ${utc(constraint.untilMs)}.`,
        lift: "Undo the rejection to have it ask now.",
        path: `/activity?action=${constraint.actionId}`,
      };
    case "agent_scaling":
      return {
        setting: "scaling",
        value: "agent",
        summary: "the agent has not asked for a machine",
        message: "The agent does the scaling, so the planner only advises.",
        lift: "Ask the agent, or set scaling to planner.",
        path: "/agent",
      };
    case "capacity_set":
      return {
        value: constraint.value,
        summary: `the agent allows ${counted(constraint.value, "instance")}`,
        message: `The agent has set the capacity to ${counted(constraint.value, "instance")} until ${utc(constraint.untilMs)}, with ${constraint.inUse} in use.`,
        lift: "Ask the agent to set it higher, or raise min_instances.",
        path: "/agent",
      };
    case "gather_work":
      return {
        setting: "gather_work",
        value: true,
        summary: "more work is being gathered",
        message: `Renting is put off until ${utc(constraint.untilMs)}, so that more work can share the start-up.`,
        lift: "Turn gather_work off to rent now.",
        path: "/settings",
      };
    case "no_worker_image":
      return {
        setting: "worker_image",
        summary: "nothing can be rented until worker_image is set",
        message: "There is no image for a machine to run.",
        lift: "Nothing is rented until the worker_image setting is set.",
        path: "/go-live",
      };
    case "no_offers":
      return {
        setting: "offer_filter",
        summary: "no offer can be rented",
        message: constraint.detail,
        lift: "The Offers page shows what offer_filter and the bans remove.",
        path: "/offers",
      };
    case "no_credit":
      return {
        summary: "the vast.ai credit has run out",
        message: "The vast.ai credit has run out.",
        lift: "Add credit at vast.ai.",
        path: "/costs",
      };
    case "unproven_launch":
      return {
        setting: "worker_image",
        value: constraint.image,
        summary: constraint.failure ? "the rollout has stopped" : "the new launch settings are on test",
        message:
          constraint.failure ?? `No job has finished on ${constraint.image} with the current settings.`,
        lift: constraint.failure
          ? "Resume the rollout, or go back to the earlier settings."
          : "The outdated machines are replaced once one new machine has finished a job.",
        path: "/go-live",
      };
    case "demand_unknown":
      return {
        summary: "the queue cannot be read",
        message: "The queue cannot be read, so the planner leaves the fleet as it is.",
        lift: "It goes on at the next good reading.",
        path: "/demand",
      };
    case "fleet_unknown":
      return {
        summary: "vast.ai's instance list cannot be read",
        message: "vast.ai's instance list cannot be read, so the fleet is left as it is.",
        lift: "It goes on at the next good reading.",
        path: "/alerts",
      };
    case "refused":
      return {
        summary: "the gate refuses another machine",
        message: constraint.detail,
        lift: "The planner asks again at every tick.",
        path: "/activity?status=refused",
      };
  }
}

function cap(constraint: Cap): Words {
  const { pool, value } = constraint;
  const setting = constraint.kind === "instance_cap" ? "max_instances" : constraint.setting;
  const name = pool === null ? setting : `${setting} of the pool ${pool}`;
  const words = constraint.kind === "instance_cap" ? instances(constraint, name) : spending(constraint, name);
  return { setting, value, lift: `Raise ${name} to allow more.`, path: "/settings", ...words };
}

function instances({ value, inUse }: InstanceCap, name: string): Pick<Words, "summary" | "message"> {
  if (value === 0 && inUse === 0) return { summary: `${name} is 0`, message: `The setting ${name} is 0.` };
  const summary = `${inUse} of ${counted(value, "instance")} ${inUse === 1 ? "is" : "are"} in use`;
  return { summary, message: `${summary}${inUse > value ? ", which is over" : " under"} ${name}.` };
}

function spending(
  constraint: SpendingCap,
  name: string,
): Pick<Words, "summary" | "message"> & Partial<Words> {
  const { pool, value, dollarsPerHour, allowedDollarsPerHour, addedDollarsPerHour, period } = constraint;
  const costs = `${pool === null ? "The fleet" : "The pool"} costs ${dollars(dollarsPerHour)} an hour`;
  const isOver = dollarsPerHour > allowedDollarsPerHour;
  const another = addedDollarsPerHour
    ? `another machine would add ${dollars(addedDollarsPerHour)}`
    : "another machine does not fit";
  if (!period) {
    const left = `${dollars(Math.max(0, value - dollarsPerHour))} is left of ${name}`;
    return isOver
      ? { summary: `spending is over ${name}`, message: `${costs}, and ${name} is ${dollars(value)}.` }
      : { summary: `only ${left}`, message: `${costs}, so ${left} (${dollars(value)}), and ${another}.` };
  }
  const left = `${dollars(period.leftDollars)} is left of ${name}`;
  const paysFor = `${left} (${dollars(value)}), which pays for ${dollars(allowedDollarsPerHour)} an hour`;
  return {
    until: new Date(period.endsAtMs).toISOString(),
    summary: `only ${left}`,
    message: `${paysFor}. ${costs}${isOver ? "" : `, and ${another}`}.`,
    lift: `Raise ${name} to allow more. It starts afresh at ${utc(period.endsAtMs)}.`,
  };
}

function poolShare({ pool, machines, roomHeldBy, makingRoom, ...share }: PoolShare): Words {
  const words = cap(share.cap);
  const unnamed = roomHeldBy.length - POOLS_NAMED;
  const holders =
    roomHeldBy.slice(0, POOLS_NAMED).join(", ") +
    (unnamed > 0 ? ` and ${counted(unnamed, "more pool")}` : "");
  const needs = `The pool ${pool} needs ${counted(machines, "more machine")}.`;
  return {
    ...words,
    summary: holders ? `the room under ${words.setting} is taken by ${holders}` : words.summary,
    message: `${needs} ${words.message}${holders && ` The room is taken by ${holders}.`}`,
    lift: makingRoom
      ? "Machines that are to be released will make room."
      : `${words.lift}${holders && " A higher priority would also give this pool room."}`,
  };
}

function brake(constraint: Brake): Words {
  const { untilMs } = constraint;
  const next = (onTest: string): string =>
    untilMs === null ? onTest : `The next try is at ${utc(untilMs)}.`;
  switch (constraint.kind) {
    case "failed_starts":
      return {
        summary: "rentals keep failing to start",
        message: `The last ${constraint.count} rentals failed to start. ${next("One machine starts at a time.")}`,
        lift: "The brake ends when a machine works, or worker_image is changed.",
        path: "/alerts",
      };
    case "deaths":
      return {
        summary: "machines keep dying at work",
        message: `${counted(constraint.count, "machine has", "machines have")} died at work. ${next("One machine at a time is rented to test the jobs.")}`,
        lift: "Look for a job that kills its worker.",
        path: "/alerts",
      };
    case "common_cause":
      return {
        summary: "several workers share one trouble",
        message: `Several workers share one trouble, so only one machine is rented to test it. ${constraint.detail}`,
        lift: "The brake ends when the workers recover, or the new machine works.",
        path: "/alerts",
      };
    case "rentals_refused":
      return {
        summary: "vast.ai refuses rentals",
        message: constraint.detail,
        lift: next(""),
        path: "/alerts",
      };
  }
}

/** Alerts and the ledger keep their text, so they name a time rather than how long is left. */
function utc(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
