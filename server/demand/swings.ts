import { z } from "zod";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { figureSchema } from "@/server/db/facts";
import type { Flow } from "./flow";

/** A starting machine is kept this long after demand falls, in case the work comes straight back. */
const SETTLING = { seconds: 120, ticks: 6 };

/** This many collapses within this time are a fault in the source. */
const ALTERNATING = { collapses: 3, minutes: 30 };

/** A drop of fewer jobs than this is normal for a small queue, and is not a collapse. */
const MIN_COLLAPSE_JOBS = 10;

/** A fleet may be this many times as fast as we think. */
const SPEED_MARGIN = 5;

/** The queue's recent falls. Plain JSON. */
export const swingsSchema = z.object({
  /** The jobs that waited, ran or were announced at the last reading. */
  jobsInSight: figureSchema,
  /** When they last fell by half or more. */
  fellAtMs: z.number().nullable(),
  /** When nearly all of them vanished, faster than any worker could have done them. */
  collapsesAtMs: z.array(figureSchema),
});

export type Swings = z.infer<typeof swingsSchema>;

/** `capacityJobs` is what the ready machines are expected to do between two readings. */
export function followSwings(
  last: Swings | undefined,
  flow: Flow,
  { upcomingJobs, capacityJobs }: { upcomingJobs: number; capacityJobs: number },
): Swings {
  const jobsInSight = flow.pending + (flow.running ?? 0) + upcomingJobs;
  const before = last?.jobsInSight ?? 0;
  const vanished = flow.fewerJobs - (flow.finishedJobs ?? 0) - SPEED_MARGIN * capacityJobs;
  const collapsed = vanished >= MIN_COLLAPSE_JOBS && flow.pending <= flow.fewerJobs / 10;
  const recent = (last?.collapsesAtMs ?? []).filter(
    (atMs) => Math.abs(flow.atMs - atMs) < ALTERNATING.minutes * MINUTE_MS,
  );
  return {
    jobsInSight,
    fellAtMs: before > 0 && jobsInSight <= before / 2 ? flow.atMs : (last?.fellAtMs ?? null),
    collapsesAtMs: (collapsed ? [...recent, flow.atMs] : recent).slice(-ALTERNATING.collapses),
  };
}

/** Work keeps vanishing and coming back, so an empty reading is not to be believed. */
export function isAlternating(swings: Swings | undefined): boolean {
  return (swings?.collapsesAtMs.length ?? 0) >= ALTERNATING.collapses;
}

/** Whether demand has fallen too recently, or too often, to release a starting machine for it. */
export function isUnsettled(swings: Swings | undefined, tickSeconds: number, now: Date): boolean {
  if (!swings || swings.fellAtMs === null) return false;
  // However long the tick, the first reading after a collapse is not enough to confirm it.
  const leastSeconds = swings.collapsesAtMs.length > 0 ? 1.5 * tickSeconds : 0;
  const settlingMs =
    Math.max(leastSeconds, Math.min(SETTLING.seconds, SETTLING.ticks * tickSeconds)) * SECOND_MS;
  return swings.collapsesAtMs.length > 1 || Math.abs(now.getTime() - swings.fellAtMs) < settlingMs;
}
