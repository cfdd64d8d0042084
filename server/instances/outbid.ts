import { type Change, contractHasEnded, isOutbid } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { providerStatus } from "@/server/providers/status";
import { moveTo } from "./lifecycle";

/**
 * Whether a bid has just lost its machine, or was too low to start. No field of the listing says why an instance has
 * stopped, so this is what remains when we did not stop it and its contract has not ended.
 */
export function looksOutbid({ before, after }: Change, now: Date): boolean {
  if (!after.managed || after.bidDollarsPerHour === null || after.stoppedByUs || isOutbid(after))
    return false;
  if (before.state === "stopped" || after.state === "destroying" || after.state === "gone") return false;
  if (contractHasEnded(after, now)) return false;
  const { container, meantToRun, abandoned } = providerStatus(after);
  return abandoned || (container === "stopped" && !meantToRun);
}

/** Marks an outbid rental. Call it only while there is credit, and no stop, start or reboot of ours is under way. */
export function noteOutbid({ before, after }: Change, now: Date): Instance {
  if (!looksOutbid({ before, after }, now)) return after;
  return {
    ...moveTo(after, "stopped", now),
    outbidAt: now,
    jobsHeld: null,
    // A diagnosis may have seen it stopped before the listing did.
    startOutcome: after.startOutcome === "dud" ? null : after.startOutcome,
    // A bid that never ran has downloaded nothing.
    downloadDollars: before.listedAt === null ? 0 : after.downloadDollars,
  };
}
