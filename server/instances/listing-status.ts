import { z } from "zod";
import { SECOND_MS } from "@/server/core/clock";
import { defineFact } from "@/server/db/facts";
import type { Settings } from "@/server/settings/schema";

const listingStatusSchema = z.object({
  /** Counts the ticks taken in, so that an older reading never overwrites a newer one. */
  sequence: z.number(),
  /** When the latest tick was taken in, with a good listing or without. */
  tickAtMs: z.number().nullable(),
  /** When the latest good listing was taken in. */
  observedAtMs: z.number().nullable(),
  /** Why the latest attempt failed; null when it did not. */
  error: z.string().nullable(),
  failingSinceMs: z.number().nullable(),
});

export type ListingStatus = z.infer<typeof listingStatusSchema>;

export const listingFact = defineFact("listing", listingStatusSchema, {
  sequence: 0,
  tickAtMs: null,
  observedAtMs: null,
  error: null,
  failingSinceMs: null,
});

/** Whether the latest listing succeeded and is recent enough to act on. */
export function isListingFresh(
  status: ListingStatus,
  settings: Pick<Settings, "tick_seconds">,
  now: Date,
): boolean {
  if (status.error !== null || status.observedAtMs === null) return false;
  // A listing dated in the future means that the clock was set back, so its true age is unknown.
  return (
    Math.abs(now.getTime() - status.observedAtMs) <= Math.max(3 * settings.tick_seconds, 180) * SECOND_MS
  );
}
