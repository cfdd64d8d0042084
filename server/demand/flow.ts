import { z } from "zod";
import { MINUTE_MS } from "@/server/core/clock";
import { figureSchema } from "@/server/db/facts";
import type { DemandReading } from "./types";

const WINDOW_MS = 15 * MINUTE_MS;

/** How the queue has moved between its last two good readings. Plain JSON. */
export const flowSchema = z.object({
  atMs: figureSchema,
  pending: figureSchema,
  running: z.number().nullable(),
  /** The jobs finished between the readings, or null when the source does not count them. */
  finishedJobs: z.number().nullable(),
  /** How many fewer jobs wait or run than before; negative when there are more. */
  fewerJobs: figureSchema,
  /** When the jobs that the source's 15-minute count still covers were seen to finish, and how many. */
  finishes: z.array(z.tuple([figureSchema, figureSchema])),
});

export type Flow = z.infer<typeof flowSchema>;

/** Updates the flow. The jobs newly finished are the 15-minute count less the finishes already seen. */
export function followFlow(last: Flow | undefined, reading: DemandReading, now: Date): Flow {
  const { pending, running, completedLast15m } = reading;
  const atMs = now.getTime();
  const finishes = (last?.finishes ?? []).filter(([seenMs]) => seenMs <= atMs && atMs - seenMs < WINDOW_MS);
  const fresh = Math.max(0, (completedLast15m ?? 0) - finishes.reduce((sum, [, jobs]) => sum + jobs, 0));
  // Readings more than 15 minutes apart have missed some jobs, so the count is scaled up.
  const windows = last ? Math.min(4, Math.max(1, (atMs - last.atMs) / WINDOW_MS)) : 0;
  return {
    atMs,
    pending,
    running,
    finishedJobs: completedLast15m === null ? null : fresh * windows,
    fewerJobs: last ? last.pending + (last.running ?? 0) - pending - (running ?? 0) : 0,
    finishes: fresh > 0 ? [...finishes, [atMs, fresh]] : finishes,
  };
}

/** Whether any job has finished. If the source does not count finished jobs, a shrinking queue counts. */
export function hasFinishedAJob({ finishedJobs, fewerJobs }: Flow): boolean {
  return (finishedJobs ?? fewerJobs) > 0;
}
