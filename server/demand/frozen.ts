import { isDeepStrictEqual } from "node:util";
import { minutesSince } from "@/server/core/clock";
import { duration } from "@/server/core/format";
import type { Settings } from "@/server/settings/schema";
import { type DemandReading, demandReadingSchema } from "./types";

/**
 * For how long the oldest job's age may stand still. An exporter may refresh only every few minutes, and a queue
 * in steady flow can show the same age twice by chance.
 */
const FROZEN_MINUTES = { atRest: 10, inFlow: 20 };

/**
 * Whether the reply repeats the last one, including the oldest job's age, which should have grown. A queue that is
 * empty, or that gives no age, may rightly stay the same.
 */
export function standsStill(before: DemandReading, now: DemandReading): boolean {
  const hasAnAge = [now, ...now.queue].some(({ oldestPendingSeconds }) => oldestPendingSeconds);
  return now.pending > 0 && hasAnAge && repeats(before, now);
}

export function repeats(before: DemandReading, now: DemandReading): boolean {
  // The earlier one has been stored and read back, so the new one is put through the same steps.
  return isDeepStrictEqual(before, demandReadingSchema.safeParse(JSON.parse(JSON.stringify(now))).data);
}

/** Why the reading cannot be believed, once it has stood still for too long, or for the whole of a start-up. */
export function frozenError(
  reading: DemandReading,
  stillSince: Date,
  { max_startup_minutes }: Pick<Settings, "max_startup_minutes">,
  now: Date,
): string | null {
  const patience = reading.completedLast15m ? FROZEN_MINUTES.inFlow : FROZEN_MINUTES.atRest;
  const limit = Math.min(patience, max_startup_minutes);
  if (minutesSince(stillSince, now) < limit) return null;
  return `The reply seems frozen: for over ${duration(limit)} it has not changed, and its oldest job has grown no older. Check the exporter, and any cache in front of it.`;
}
