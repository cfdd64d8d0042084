import { HOUR_MS, MINUTE_MS } from "@/server/core/clock";

/** A job is known only by when it arrived, in epoch milliseconds. */
type Job = number;

export interface Queue {
  /** Oldest first. */
  waiting: Job[];
  /** Work that is still to arrive, soonest first. `announced` work shows in `upcoming`. */
  coming: { atMs: number; jobs: number; announced: boolean }[];
  /** No worker takes any of the waiting work. */
  blocked: boolean;
  /** How many of the next jobs fail because of their own input, on any worker. They are not retried. */
  badJobs?: number;
  completedAtMs: number[];
  added: number;
  completed: number;
}

/** The part of a machine that takes jobs. */
export interface Prover {
  jobsPerHour: number;
  held: Job[];
  /** Time spent on the first job in hand. */
  workedMs: number;
  completedAtMs: number[];
  failedAtMs: number[];
  /** Jobs completed since the worker last started. */
  completed: number;
  /** It has been told to take no new job. */
  draining: boolean;
}

/** How a worker that the queue can see treats its jobs. */
export type Conduct = "works" | "fails" | "hangs";

const RECENT_MS = 15 * MINUTE_MS;

/** A failing worker gives a job back after this share of the time that finishing it would take. */
const TIME_TO_FAIL = 0.5;

export function emptyQueue(): Queue {
  return { waiting: [], coming: [], blocked: false, completedAtMs: [], added: 0, completed: 0 };
}

export function idleProver(jobsPerHour: number): Prover {
  return {
    jobsPerHour,
    held: [],
    workedMs: 0,
    completedAtMs: [],
    failedAtMs: [],
    completed: 0,
    draining: false,
  };
}

export function enqueue(queue: Queue, jobs: number, atMs: number): void {
  for (let added = 0; added < jobs; added++) queue.waiting.push(atMs);
  queue.added += jobs;
}

export function admitArrivals(queue: Queue, nowMs: number): void {
  for (let next = queue.coming[0]; next && next.atMs <= nowMs; next = queue.coming[0]) {
    enqueue(queue, next.jobs, next.atMs);
    queue.coming.shift();
  }
  forgetOld(queue.completedAtMs, nowMs);
}

/** Works for `stepMs`, up to `nowMs`. */
export function work(
  prover: Prover,
  queue: Queue,
  step: { nowMs: number; stepMs: number; slots: number; conduct: Conduct },
): void {
  const jobMs = (HOUR_MS / prover.jobsPerHour) * (step.conduct === "fails" ? TIME_TO_FAIL : 1);
  if (prover.held.length > 0 && step.conduct !== "hangs") prover.workedMs += step.stepMs;
  claim(prover, queue, step.slots);
  while (prover.held.length > 0 && prover.workedMs >= jobMs) {
    prover.workedMs -= jobMs;
    if (step.conduct === "fails") fail(prover, queue, step.nowMs);
    else if (queue.badJobs) reject(prover, queue, step.nowMs);
    else finish(prover, queue, step.nowMs);
    claim(prover, queue, step.slots);
  }
  if (prover.held.length === 0) prover.workedMs = 0;
  forgetOld(prover.completedAtMs, step.nowMs);
  forgetOld(prover.failedAtMs, step.nowMs);
}

/** Puts its jobs back at the head of the queue, and says how many there were. */
export function dropJobs(prover: Prover, queue: Queue): number {
  const dropped = prover.held.splice(0);
  queue.waiting.unshift(...dropped);
  prover.workedMs = 0;
  return dropped.length;
}

function claim(prover: Prover, queue: Queue, slots: number): void {
  if (prover.draining || queue.blocked || prover.held.length >= slots) return;
  prover.held.push(...queue.waiting.splice(0, slots - prover.held.length));
}

function finish(prover: Prover, queue: Queue, nowMs: number): void {
  prover.held.shift();
  prover.completed++;
  prover.completedAtMs.push(nowMs);
  queue.completed++;
  queue.completedAtMs.push(nowMs);
}

function fail(prover: Prover, queue: Queue, nowMs: number): void {
  queue.waiting.unshift(...prover.held.splice(0, 1));
  prover.failedAtMs.push(nowMs);
}

function reject(prover: Prover, queue: Queue, nowMs: number): void {
  prover.held.shift();
  prover.failedAtMs.push(nowMs);
  queue.badJobs = (queue.badJobs ?? 1) - 1;
  queue.added--;
}

function forgetOld(timesMs: number[], nowMs: number): void {
  while ((timesMs[0] ?? nowMs) < nowMs - RECENT_MS) timesMs.shift();
}
