import { isAgent } from "@/server/core/actor";
import { MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { contractHasEnded } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { stoppedByItself } from "@/server/health/condition";
import { noteKilled } from "@/server/health/deaths";
import { isDrained, mayHoldJobs } from "@/server/instances/drained";
import { boot, markGone, moveTo } from "@/server/instances/lifecycle";
import { saveInstance } from "@/server/instances/save";
import { hourlyCost } from "@/server/money/costs";
import { holderFor } from "@/server/pools/snapshot";
import { capacityFact } from "./capacity";
import {
  type Case,
  causeOf,
  freshDiagnoses,
  hasFailed,
  type InstanceCase,
  isForced,
  isRelease,
} from "./case";
import { entryFor } from "./entry";
import { countsAsUnhealthy } from "./guards/common-cause";
import { amend, conclude, type Entry, ledgerText, record } from "./ledger";
import type { CapacityRequest, Cause, DrainArgs } from "./types";
import { toUnsent } from "./unsent";

/** Releases for these causes skip the drain, because it would never end or we could not see it end. */
const PAST_DRAINING: readonly (Cause | null)[] = ["unhealthy", "blind", "stuck", "stalled", "storage"];

/** What the request adds to the hourly bill. */
export function costOf({ request, target }: Case): number | null {
  if (!target) return null;
  const { instance } = target;
  if (request.kind === "destroy") return -hourlyCost(instance);
  if (request.kind === "stop") return instance.diskDollarsPerHour - instance.dollarsPerHour;
  return request.kind === "start" ? instance.dollarsPerHour - instance.diskDollarsPerHour : null;
}

export async function admitCapacity(tx: Core, subject: Case, request: CapacityRequest): Promise<Action> {
  await capacityFact.write(tx, {
    minInstances: request.minInstances ?? null,
    maxInstances: request.maxInstances ?? null,
    untilMs: subject.situation.now.getTime() + request.minutes * MINUTE_MS,
    approved: subject.mandate !== null,
    reason: ledgerText(tx, subject.asker.reason),
  });
  tx.signals.nudge("reconcile");
  return record(tx, entryFor(tx, subject, "done"));
}

/** Commits the intent: the ledger row and the instance's new state. The outside call follows the commit. */
export async function admitForInstance(tx: Core, subject: InstanceCase): Promise<Action> {
  const { target, situation } = subject;
  for (const overridden of target.open) {
    if (overridden.kind === "rent" && overridden.status === "unconfirmed") continue;
    await conclude(tx, overridden.id, "withdrawn", `A ${subject.request.kind} overrides it.`);
  }

  const entry: Entry = {
    ...entryFor(tx, subject, "pending"),
    dueAt: situation.now,
    dollarsPerHour: costOf(subject),
  };
  if (target.instance.vastId === null) {
    await saveInstance(tx, target.instance, markGone(target.instance, entry.reason, situation.now));
    return record(tx, {
      ...entry,
      status: "done",
      dueAt: null,
      outcome: "The rental was called off before it was sent.",
    });
  }

  const drain = mustDrainFirst(subject) ? { kind: "drain" as const, args: { ...drainArgs(subject) } } : {};
  const action = await record(tx, { ...entry, ...drain, unhealthy: countsAsUnhealthy(subject) });
  const intent = intended(subject, action);
  await saveInstance(tx, target.instance, intent);
  // An undrain that replaces a pending drain cannot be called off, because nothing would then set the cordon.
  if (action.kind !== "undrain" || target.open.length === 0)
    await amend(tx, action.id, { unsent: toUnsent(subject.mandate, target.instance, intent, target.open) });
  tx.signals.nudge("action");
  return action;
}

export function mustDrainFirst(subject: InstanceCase): boolean {
  const { instance } = subject.target;
  if (!isRelease(subject) || !mayHoldJobs(instance, subject.situation.now) || isDrained(instance))
    return false;
  // A supervisor can end a drain without the queue's word.
  if (causeOf(subject) === "blind" && instance.supervised && instance.state === "running") return true;
  return !(isForced(subject) || hasFailed(subject) || PAST_DRAINING.includes(causeOf(subject)));
}

function drainArgs(subject: InstanceCase): DrainArgs {
  const { request, asker, mandate } = subject;
  const surplus = isAgent(asker.actor)
    ? mandate === null
    : asker.actor === "planner" && (causeOf(subject) ?? "surplus") === "surplus";
  return { ...request, kind: "drain", next: request.kind === "stop" ? "stop" : "destroy", surplus };
}

function intended(subject: InstanceCase, action: Action): Instance {
  // The agent and the operator can act on a diagnosis before any tick has counted the death that it shows.
  const instance = noteKilled(subject.target.instance, freshDiagnoses(subject)[0]);
  const { now } = subject.situation;
  const heldBy = holderFor(action.actor);
  switch (action.kind) {
    case "drain":
      return { ...moveTo(instance, "draining", now), drainActionId: action.id };
    case "undrain":
      return { ...moveTo(instance, instance.readyAt ? "running" : "loading", now), failureStreak: 0 };
    case "start":
      return {
        ...boot(instance, now),
        heldBy,
        revivedAt: stoppedByItself(instance) ? now : instance.revivedAt,
      };
    case "reboot":
      return { ...boot(instance, now), rebootedAt: now };
    case "stop":
      // Cancelling a failed restart of a machine that stopped by itself does not count as our stopping it.
      return {
        ...moveTo(instance, "stopped", now),
        heldBy,
        stoppedByUs: causeOf(subject) !== "unhealthy",
        jobsHeld: null,
      };
    default: {
      const unhealthy =
        (hasFailed(subject) || causeOf(subject) === "unhealthy") && !contractHasEnded(instance, now);
      const dud = unhealthy && instance.firstReadyAt === null && instance.rentedBy !== null;
      const outcome = instance.startOutcome ?? (dud ? "dud" : null);
      // A failure that a broken tunnel caused is not held against the host.
      const isExcused = freshDiagnoses(subject)[0]?.cause === "tunnel_down";
      const startOutcome = isExcused && outcome === "dud" ? "excused" : outcome;
      const failed = unhealthy && !(isExcused && instance.firstReadyAt !== null);
      return { ...moveTo(instance, "destroying", now), goneReason: action.reason, failed, startOutcome };
    }
  }
}
