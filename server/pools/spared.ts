import { isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { isAlternating, isUnsettled } from "@/server/demand/swings";
import { isUp } from "@/server/providers/status";
import type { Settings } from "@/server/settings/schema";
import { isBlocked, type QueueWatch } from "./queue-watch";

/** Whether the queue's readings are too unreliable, for now, to release this machine as surplus. */
export function isSpared(
  instance: Instance,
  watch: QueueWatch,
  { tick_seconds }: Pick<Settings, "tick_seconds">,
  now: Date,
): boolean {
  if (isBlocked(watch)) return false;
  if (!isStarting(instance)) return instance.state === "running" && isAlternating(watch.swings);
  // A start-up that is out of reach goes without a drain, and its worker may take a job before its supervisor has reported.
  const mayHoldAJob = instance.supervised && isUp(instance) && watch.flow?.running !== 0;
  return mayHoldAJob || isUnsettled(watch.swings, tick_seconds, now);
}
