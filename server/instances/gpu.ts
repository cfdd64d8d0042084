import { minutesSince } from "@/server/core/clock";
import { isStarting } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";

/** A driver's housekeeping can show as one per cent. */
const WORKING_PERCENT = 2;

/** A sample says nothing about the GPU for longer than this. */
const SAMPLE_LIFE_MINUTES = 5;

/** vast.ai's figure runs up to 105 seconds behind the GPU. */
export const GPU_LAG_MINUTES = 2;

type Samples = Pick<Instance, "gpuSeenAt" | "gpuIdleSince">;

/** Takes in one sample, from vast.ai's listing or from SSH. A missed sample is null, and is not idleness. */
export function applyGpu(
  instance: Instance,
  percent: number | null,
  { tick_seconds }: Pick<Settings, "tick_seconds">,
  now: Date,
): Instance {
  if (isStarting(instance)) return { ...instance, gpuSeenAt: null, gpuIdleSince: null };
  if (percent === null) return instance;
  if (percent >= WORKING_PERCENT) return { ...instance, gpuSeenAt: now, gpuIdleSince: null };
  const gapMinutes = minutesSince(instance.gpuSeenAt ?? now, now);
  const unbroken = gapMinutes <= Math.max(SAMPLE_LIFE_MINUTES, (2 * tick_seconds) / 60);
  return { ...instance, gpuSeenAt: now, gpuIdleSince: (unbroken && instance.gpuIdleSince) || now };
}

/** For how long its GPU has been seen idle: 0 while it works, and null without a recent sample. */
export function gpuIdleMinutes({ gpuSeenAt, gpuIdleSince }: Samples, now: Date): number | null {
  if (gpuSeenAt === null || minutesSince(gpuSeenAt, now) > SAMPLE_LIFE_MINUTES) return null;
  return minutesSince(gpuIdleSince ?? gpuSeenAt, gpuSeenAt);
}

export function isGpuWorking(samples: Samples, now: Date): boolean {
  return samples.gpuIdleSince === null && gpuIdleMinutes(samples, now) !== null;
}
