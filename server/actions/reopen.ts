import type { Actor } from "@/server/core/actor";
import { msSince, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Action, Instance } from "@/server/db/types";
import { followFlow } from "@/server/demand/flow";
import type { DemandReading } from "@/server/demand/types";
import { plannerMaxAgeSeconds } from "@/server/health/condition";
import { applyQueue } from "@/server/instances/apply-queue";
import { matchWorkers } from "@/server/instances/matching";
import { queueWatchFact } from "@/server/pools/queue-watch";
import { type Case, causeOf, type InstanceCase, isRelease } from "./case";
import { argsOf } from "./ledger";
import { readSituation, readTarget, type Situation } from "./situation";
import { withTrueCause } from "./true-cause";
import type { Asker, DrainArgs, InstanceRequest } from "./types";
import type { Unsent } from "./unsent";

/** The queue, as it was read for one action just before its send. */
export interface LastLook {
  reading: DemandReading;
  startedAt: Date;
  canCordon: boolean;
}

function askerOf({ actor, reason, runId, author }: Action): Asker {
  return { actor: actor as Actor, reason, runId: runId ?? undefined, author: author ?? undefined };
}

/** Rebuilds an unsent rental's case from the current state. Later unsent rentals do not count against it. */
export async function reopenRental(tx: Core, action: Action): Promise<Case> {
  const situation = await readSituation(tx);
  const rental = await tx.db.instance.findUniqueOrThrow({ where: { id: action.instanceId ?? 0 } });
  const counts = ({ id, state, createSentAt }: Instance): boolean =>
    id < rental.id || state !== "unconfirmed" || createSentAt !== null;
  const fleet = { ...situation.fleet, others: situation.fleet.others.filter(counts) };
  return {
    request: argsOf(action),
    asker: askerOf(action),
    mandate: action.parentId === null ? null : { kind: "approval", parentId: action.parentId },
    situation: { ...situation, fleet, instances: situation.instances.filter(counts) },
    target: null,
    offer: {
      ...rental,
      id: rental.offerId,
      downloadDollarsPerGb: rental.downloadDollars / (situation.settings.worker_download_gb || 1),
    },
  };
}

/** Rebuilds an unsent action's case from the current state, as if the action had not been admitted yet. */
export async function reopenForInstance(
  tx: Core,
  action: Action,
  { mandate, undo }: Unsent,
  look: LastLook | null,
): Promise<InstanceCase> {
  const target = await readTarget(tx, action.instanceId ?? 0, { action, undo });
  if (!target) throw new Error(`Action ${action.id} names no instance.`);
  const stored = await readSituation(tx);
  const instance = look ? await withLastLook(tx, target.instance, look, stored) : target.instance;
  const situation: Situation = {
    ...stored,
    instances: stored.instances.map((each) => (each.id === instance.id ? instance : each)),
    demand: look
      ? { ...stored.demand, reading: look.reading, observedAt: look.startedAt, stale: false }
      : stored.demand,
  };

  // A drain that leads to a stop or a destroy is judged as that stop or destroy.
  const { next, surplus: _, ...asked } = argsOf<DrainArgs>(action);
  const request = withTrueCause({ ...asked, kind: next ?? asked.kind }, situation) as InstanceRequest;
  const subject = { request, asker: askerOf(action), mandate, situation, offer: null };
  return withLastKnown({ ...subject, target: { ...target, instance } }, action.createdAt);
}

/** Takes in what the queue says of the machine's work and heartbeat. A reading that does not say changes nothing. */
async function withLastLook(
  tx: Core,
  instance: Instance,
  look: LastLook,
  situation: Situation,
): Promise<Instance> {
  const { reading } = look;
  const { settings, now } = situation;
  const fleet = [instance, ...situation.instances.filter(({ id }) => id !== instance.id)];
  const workers = matchWorkers(fleet, reading.workers ?? []).byInstanceId;
  const worker = workers.get(instance.id);
  const isHeardAgain = worker?.alive && !instance.workerAlive;
  if (!isHeardAgain && !(worker?.jobsHeld ?? reading.running)) return instance;

  const flow = followFlow((await queueWatchFact.read(tx)).flow, reading, now);
  const view = { ...look, flow, elapsedSeconds: 0, tickSeconds: settings.tick_seconds, fleetKnown: true };
  return applyQueue(fleet, workers, view, now)[0] ?? instance;
}

/**
 * Lets only new evidence call an action off. Time spent queued does not age its diagnoses, and a release uses the last
 * good reading of whatever cannot be read now.
 */
function withLastKnown(subject: InstanceCase, admittedAt: Date): InstanceCase {
  const { situation, target } = subject;
  const waitedSeconds = Math.abs(msSince(admittedAt, situation.now)) / SECOND_MS;
  const settings = {
    ...situation.settings,
    diagnosis_max_age_seconds: plannerMaxAgeSeconds(situation.settings) + waitedSeconds,
  };
  // A later diagnosis saw the machine already changed by this action, so it counts only if it found it healthy.
  const diagnoses = target.diagnoses.filter(
    ({ finishedAt, finding }) => (finishedAt ?? admittedAt) <= admittedAt || finding === "healthy",
  );
  const demand = { ...situation.demand, stale: situation.demand.stale && causeOf(subject) === "blind" };
  return {
    ...subject,
    situation: { ...situation, settings, ...(isRelease(subject) && { demand, listingFresh: true }) },
    target: { ...target, diagnoses },
  };
}
