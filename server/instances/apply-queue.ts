import { minutesSince } from "@/server/core/clock";
import { isInService, isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { Flow } from "@/server/demand/flow";
import type { DemandReading, QueueWorker } from "@/server/demand/types";
import { isUp } from "@/server/providers/status";
import { isFoundEmpty } from "./drained";
import { type Presumption, presumeHolders } from "./holders";
import { markReady, moveTo } from "./lifecycle";
import { countOutcomes, creditShare } from "./work-done";

/** A queue goes on calling a worker alive for up to this long after its last heartbeat. */
const HEARTBEAT_MEMORY_MINUTES = 3;

/** One good reading of the queue. */
export interface QueueView {
  reading: DemandReading;
  flow: Flow;
  /** When the reading began. */
  startedAt: Date;
  /** Time since the previous good reading. Outages are left out, so that idle timers pause during them. */
  elapsedSeconds: number;
  tickSeconds: number;
  /** The instance list was read too. Without it idle timers pause as well. */
  fleetKnown: boolean;
  canCordon: boolean;
}

/** Brings our instances into line with what the queue says. `workers` is by instance id. The order is kept. */
export function applyQueue(
  instances: readonly Instance[],
  workers: ReadonlyMap<number, QueueWorker>,
  view: QueueView,
  now: Date,
): Instance[] {
  const served = new Map(instances.filter(isInService).map((each) => [each.id, each]));
  const seen = instances.map((each) => applyWorker(each, workers.get(each.id), view, now));
  const presumed = presumeHolders(seen, view.reading, view.tickSeconds, now);
  const timed = seen.map((each) =>
    served.has(each.id) ? countTime(each, presumed.get(each.id), view, now) : each,
  );
  if (view.reading.workers?.some(({ completedLast15m }) => completedLast15m !== null)) return timed;

  const candidates = timed.filter((each) => served.has(each.id) && each.workerAlive !== false);
  const busy = candidates.filter((each) => each.idleSeconds === 0 || wasBusy(served.get(each.id)));
  // A short job can come and go between two readings, on any machine.
  const finishers = new Set(busy.length > 0 ? busy : candidates);
  return timed.map((each) =>
    finishers.has(each) ? creditShare(each, view.flow, finishers.size, now) : each,
  );
}

function wasBusy(instance: Instance | undefined): boolean {
  return instance !== undefined && instance.idleSeconds === 0 && instance.busySeconds > 0;
}

function applyWorker(
  before: Instance,
  worker: QueueWorker | undefined,
  view: QueueView,
  now: Date,
): Instance {
  if (before.state === "gone" || before.state === "destroying") return before;
  const named = worker ? withWorker(before, worker, view, now) : withoutWorker(before, view.reading);
  const seen = named.workerEndedAt === null ? named : { ...named, jobsHeld: 0 };
  if (!hasArrived(before, worker, view.reading, now)) return seen;
  return worker?.mayBePreparing ? onHeartbeatAlone(seen, worker, view.reading, now) : markReady(seen, now);
}

/**
 * Handles a worker that shows only a heartbeat. If it leaves jobs waiting, it is taken to be fetching its parameters.
 * If no job waits for it, it counts as ready, but its start-up time is not learnt from.
 */
function onHeartbeatAlone(
  instance: Instance,
  { jobTypes }: QueueWorker,
  reading: DemandReading,
  now: Date,
): Instance {
  const couldTake = (type: string): boolean => !jobTypes?.length || jobTypes.includes(type);
  if (reading.queue.some(({ type, pending }) => pending > 0 && couldTake(type))) {
    return instance.state === "loading" ? moveTo(instance, "parameters", now) : instance;
  }
  const startOutcome = instance.startOutcome === "worked" ? "worked" : null;
  return isStarting(instance) ? { ...markReady(instance, now), startOutcome } : instance;
}

function countTime(seen: Instance, presumed: Presumption | undefined, view: QueueView, now: Date): Instance {
  const byGpu = presumed === "idle";
  const instance = byGpu ? { ...seen, jobsHeld: 0 } : seen;
  const holdsJobs = instance.workerAlive !== false && (instance.jobsHeld ?? 0) > 0;
  const idle = instance.jobsHeld === 0 || presumed === "seems_idle";
  return {
    ...instance,
    progressAt: holdsJobs && instance.completedLast15m === 0 ? instance.progressAt : now,
    idleSeconds: idle ? instance.idleSeconds + (view.fleetKnown ? view.elapsedSeconds : 0) : 0,
    busySeconds: instance.busySeconds + (holdsJobs || presumed === "busy" ? view.elapsedSeconds : 0),
    emptyReadings: isFoundEmpty(instance, { ...view, byGpu }) ? instance.emptyReadings + 1 : 0,
  };
}

/**
 * A supervised worker may show a heartbeat while it still prepares, so a heartbeat does not make it ready. A job in hand
 * does, even before its supervisor has reported or vast.ai has listed it, so that it is drained before it goes.
 */
function hasArrived(
  instance: Instance,
  worker: QueueWorker | undefined,
  reading: DemandReading,
  now: Date,
): boolean {
  const holdsAJob = instance.vastId !== null && Boolean(worker?.jobsHeld);
  if ((instance.state === "unconfirmed" || instance.supervised) && !holdsAJob) return false;
  if (reading.workers === null) return isUp(instance) && instance.workerUuid === null;
  const echo =
    instance.workerAlive === true && minutesSince(instance.bootedAt, now) < HEARTBEAT_MEMORY_MINUTES;
  const restarted = instance.firstReadyAt !== null;
  return worker?.alive === true && !(restarted && echo);
}

function withoutWorker(instance: Instance, reading: DemandReading): Instance {
  const silent = { completedLast15m: null, failedLast15m: null, cordoned: false };
  if (reading.workers === null)
    return { ...instance, ...silent, workerAlive: null, jobsHeld: heldByAnyone(reading) };
  if (instance.workerId === null) return { ...instance, jobsHeld: null };
  return { ...instance, ...silent, workerAlive: false, jobsHeld: 0 };
}

function withWorker(instance: Instance, worker: QueueWorker, view: QueueView, now: Date): Instance {
  return {
    ...countOutcomes(instance, worker, view.elapsedSeconds, now),
    workerId: worker.id,
    workerAlive: worker.alive,
    workerSeenAt: worker.alive ? now : instance.workerSeenAt,
    jobsHeld: worker.jobsHeld ?? heldByAnyone(view.reading),
    cordoned: worker.cordoned,
    cordonedByUs: instance.cordonedByUs && (worker.cordoned || instance.state !== "running"),
  };
}

/** When the queue does not say what a worker holds, it is known to hold nothing only if no job runs at all. */
function heldByAnyone({ running }: DemandReading): 0 | null {
  return running === 0 ? 0 : null;
}
