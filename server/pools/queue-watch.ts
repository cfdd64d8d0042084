import { z } from "zod";
import { minutesSince } from "@/server/core/clock";
import { definePoolSafeguard, figureSchema, withOldName } from "@/server/db/facts";
import { isInService } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { type Flow, flowSchema } from "@/server/demand/flow";
import { followSwings, isAlternating, swingsSchema } from "@/server/demand/swings";
import type { DemandReading, QueueWorker } from "@/server/demand/types";
import { isGpuWorking } from "@/server/instances/gpu";
import { isUnnamed } from "@/server/instances/holders";
import { latestReport } from "@/server/instances/supervisor";
import type { Backlog, Demand } from "@/server/planner/types";
import type { Settings } from "@/server/settings/schema";
import type { Words } from "@/server/workloads/types";

/** How long ready, idle workers may leave waiting work before we conclude that they cannot take it. */
const LEFT_WAITING_SECONDS = 600;

const ownWorkerSchema = z.object({
  jobsPerHour: figureSchema,
  leftWaitingSeconds: figureSchema,
});

type OwnWorker = z.infer<typeof ownWorkerSchema>;

/** A spell in which ready, idle workers leave waiting work. */
const neglectSchema = z.object({
  leftWaitingSeconds: figureSchema,
  /** The fewest jobs that have waited during the spell; null when there is no spell. */
  fewestWaiting: z.number().nullable(),
  /** For how long the workers have been busy since they were last seen idle. */
  busySeconds: figureSchema,
});

type Neglect = z.infer<typeof neglectSchema>;

const NO_NEGLECT: Neglect = { leftWaitingSeconds: 0, fewestWaiting: null, busySeconds: 0 };

/** What can only be learnt by watching the queue for a while. */
const queueWatchSchema = neglectSchema.extend({
  /** When the previous reading was taken; null when it failed. */
  readAtMs: z.number().nullable(),
  /** The operator's own workers, by id. */
  ownWorkers: z.array(z.tuple([z.string(), ownWorkerSchema])),
  // These are absent until the first good reading.
  flow: flowSchema.optional(),
  swings: swingsSchema.optional(),
  /** How many of our machines seem busy. It is used when the source does not count running jobs. */
  busyMachines: figureSchema.optional(),
  /** For how long there have been jobs, and none has been seen to finish or leave. */
  stillSeconds: figureSchema.optional(),
});

export type QueueWatch = z.infer<typeof queueWatchSchema>;

const storedSchema = withOldName("ownProvers", "ownWorkers", queueWatchSchema);

export const queueWatchFact = definePoolSafeguard("workload", storedSchema, {
  ...NO_NEGLECT,
  readAtMs: null,
  ownWorkers: [],
});

function followingTotal(reading: DemandReading, field: "pending" | "running" | "completedLast15m"): number {
  return reading.queue.reduce((sum, count) => sum + (count.followsCapacity ? (count[field] ?? 0) : 0), 0);
}

/** The waiting jobs that size the fleet and keep it from shrinking: all but work that follows capacity. */
export function waitingJobs(reading: DemandReading): number {
  return Math.max(0, reading.pending - followingTotal(reading, "pending"));
}

export function isBlocked(watch: QueueWatch): boolean {
  return watch.leftWaitingSeconds >= LEFT_WAITING_SECONDS;
}

export interface QueueMoment {
  reading: DemandReading;
  instances: readonly Instance[];
  ownWorkers: readonly QueueWorker[];
  flow: Flow;
  elapsedSeconds: number;
  settings: Pick<Settings, "jobs_per_hour" | "startup_minutes" | "max_startup_minutes">;
  now: Date;
}

export function watchQueue(last: QueueWatch, moment: QueueMoment): QueueWatch {
  const { reading, instances, ownWorkers, flow, elapsedSeconds, settings, now } = moment;
  const waiting = waitingJobs(reading) > 0;
  const known = new Map(last.ownWorkers);
  const watched = ownWorkers
    .filter((worker) => worker.alive && !worker.cordoned && worker.jobTypes?.length !== 0)
    .map((worker): [string, OwnWorker] => [
      worker.id,
      watchOwnWorker(known.get(worker.id), worker, waiting, elapsedSeconds),
    ]);
  const serving = instances.filter(isInService);
  const swings = followSwings(last.swings, flow, {
    upcomingJobs: reading.upcoming.reduce((sum, { jobs }) => sum + jobs, 0),
    capacityJobs: ((serving.length + ownWorkers.length) * settings.jobs_per_hour * elapsedSeconds) / 3_600,
  });
  // An empty reading from a source that alternates does not end the spell, or blocked work would keep a whole fleet.
  const neglect = !waiting && isAlternating(swings) ? last : watchNeglect(last, moment);
  const busyMachines = serving.filter((each) => each.jobsHeld !== 0 && each.idleSeconds === 0).length;
  const standsStill = (waiting || Boolean(reading.running)) && !hasMoved(flow);
  const stillSeconds = standsStill ? (last.stillSeconds ?? 0) + elapsedSeconds : 0;
  return {
    ...neglect,
    readAtMs: now.getTime(),
    ownWorkers: watched,
    flow,
    swings,
    busyMachines,
    stillSeconds,
  };
}

function hasMoved({ fewerJobs, finishedJobs }: Flow): boolean {
  return fewerJobs > 0 || Boolean(finishedJobs);
}

/** Whether the worker is ready for jobs. If only vast.ai says that it runs, it gets a start-up's time to prepare. */
function couldTakeJobs(instance: Instance, moment: QueueMoment): boolean {
  const { reading, settings, now } = moment;
  if (instance.state !== "running" || instance.cordoned) return false;
  if ((latestReport(instance)?.state ?? "ready") !== "ready") return false;
  if (mayStillPrepare(instance, moment)) return false;
  if (instance.workerAlive !== null) return instance.workerAlive;
  if (instance.supervised) return true;
  const prepared =
    instance.workerUuid !== null || minutesSince(instance.bootedAt, now) >= settings.startup_minutes;
  return reading.workers === null && prepared;
}

/** Whether the worker was marked ready on a heartbeat alone, and may still be preparing. */
function mayStillPrepare(instance: Instance, { reading, settings, now }: QueueMoment): boolean {
  if (instance.busySeconds > 0 || minutesSince(instance.bootedAt, now) >= settings.max_startup_minutes)
    return false;
  return (
    reading.workers?.some(({ id, mayBePreparing }) => mayBePreparing && id === instance.workerId) ?? false
  );
}

/** Whether the worker leaves jobs waiting. Where the source only counts, a moving queue or a busy GPU says otherwise. */
function leavesWork(instance: Instance, { reading, flow, now }: QueueMoment): boolean {
  const byCounts = instance.workerAlive === null || isUnnamed(instance, reading);
  return instance.idleSeconds > 0 && !(byCounts && (hasMoved(flow) || isGpuWorking(instance, now)));
}

function watchNeglect(last: QueueWatch, moment: QueueMoment): Neglect {
  const { reading, instances, elapsedSeconds } = moment;
  const waiting = waitingJobs(reading);
  const ready = instances.filter((each) => couldTakeJobs(each, moment));
  if (waiting === 0 || ready.length === 0) return NO_NEGLECT;

  const { leftWaitingSeconds } = last;
  const fewestWaiting = Math.min(last.fewestWaiting ?? waiting, waiting);
  // One broken machine among many that work says nothing about the jobs.
  if (ready.filter((each) => leavesWork(each, moment)).length * 2 >= ready.length) {
    // The time before a spell's first reading does not count, or one long tick would make a block.
    const addedSeconds = last.fewestWaiting === null ? 0 : elapsedSeconds;
    return { leftWaitingSeconds: leftWaitingSeconds + addedSeconds, fewestWaiting, busySeconds: 0 };
  }

  // One passing job does not end a block, or each such job would rent a fleet for work that nobody can take.
  const busySeconds = last.busySeconds + elapsedSeconds;
  const stands =
    isBlocked(last) && fewestWaiting === last.fewestWaiting && busySeconds < LEFT_WAITING_SECONDS;
  return stands ? { leftWaitingSeconds, fewestWaiting, busySeconds } : NO_NEGLECT;
}

function watchOwnWorker(
  last: OwnWorker | undefined,
  worker: QueueWorker,
  waiting: boolean,
  elapsedSeconds: number,
): OwnWorker {
  const measured = (worker.completedLast15m ?? 0) * 4;
  const working = (worker.jobsHeld ?? measured) > 0;
  const leftSoFar = last?.leftWaitingSeconds ?? 0;
  return {
    // With nothing to do a worker is not slow, so only a spell of waiting work can lower its rate.
    jobsPerHour: waiting && working ? measured : Math.max(measured, last?.jobsPerHour ?? 0),
    leftWaitingSeconds: working ? 0 : leftSoFar + (waiting ? elapsedSeconds : 0),
  };
}

function minutes(seconds: number | null): number | null {
  return seconds === null ? null : seconds / 60;
}

export function backlogOf(reading: DemandReading): Backlog[] {
  const typed = reading.queue
    .filter((count) => !count.followsCapacity)
    .map((count) => ({
      type: count.type,
      waiting: count.pending,
      oldestWaitMinutes: minutes(count.oldestPendingSeconds ?? reading.oldestPendingSeconds),
    }));
  const untyped = waitingJobs(reading) - typed.reduce((sum, each) => sum + each.waiting, 0);
  const rest = { type: null, waiting: untyped, oldestWaitMinutes: minutes(reading.oldestPendingSeconds) };
  if (untyped < 0) return [{ ...rest, waiting: waitingJobs(reading) }];
  return untyped > 0 ? [...typed, rest] : typed;
}

/** The queue as the planner sees it. */
export function toDemand(
  reading: DemandReading,
  watch: QueueWatch,
  words: Pick<Words, "followsCapacity">,
): Demand {
  const ahead = ({ inSeconds, jobs }: DemandReading["upcoming"][number]): Demand["upcoming"][number] => ({
    inMinutes: inSeconds / 60,
    jobs,
  });
  const following = {
    waiting: followingTotal(reading, "pending"),
    running: followingTotal(reading, "running"),
  };
  const dependable = watch.ownWorkers.filter(([, own]) => own.leftWaitingSeconds < LEFT_WAITING_SECONDS);
  return {
    backlog: backlogOf(reading),
    running: Math.max(0, (reading.running ?? watch.busyMachines ?? 0) - following.running),
    completedLast15m:
      reading.completedLast15m &&
      Math.max(0, reading.completedLast15m - followingTotal(reading, "completedLast15m")),
    upcoming: reading.upcoming.map(ahead),
    deadlines: reading.deadlines.map(ahead),
    ownJobsPerHour: dependable.reduce((sum, [, own]) => sum + own.jobsPerHour, 0),
    blocked: isBlocked(watch),
    followsCapacity: reading.followsCapacity
      ? { ...words.followsCapacity, waiting: following.waiting }
      : null,
  };
}
