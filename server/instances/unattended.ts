import { max } from "date-fns/max";
import { after, MINUTE_MS } from "@/server/core/clock";
import type { Instance } from "@/server/db/types";

/** As in worker/watch.sh: a drain lasts as long as the limit, within these bounds. */
const DRAIN_MINUTES = { least: 1, most: 30 };

/** The earliest time at which the rental's self-destruct watch runs out, or null if it has no limit. */
export function unattendedAt({ unattendedMinutes, contactAt, bootedAt }: Instance): Date | null {
  if (!unattendedMinutes) return null;
  return after(max([contactAt ?? bootedAt, bootedAt]), unattendedMinutes * MINUTE_MS);
}

/** For a machine that has vanished: by when its watch will have destroyed it, or null if that was not due yet. */
export function destroyedItselfBy(instance: Instance, now: Date): Date | null {
  const dueAt = unattendedAt(instance);
  if (dueAt === null || dueAt > now) return null;
  const drainMinutes = Math.min(
    DRAIN_MINUTES.most,
    Math.max(DRAIN_MINUTES.least, instance.unattendedMinutes ?? 0),
  );
  const endAt = max([after(dueAt, drainMinutes * MINUTE_MS), instance.billedUntil]);
  return endAt < now ? endAt : now;
}

/** Listings omit it, and its watch has run out. */
export function mayHaveDestroyedItself(instance: Instance, now: Date): boolean {
  if (instance.missingSince === null || instance.state === "gone") return false;
  return destroyedItselfBy(instance, now) !== null;
}
