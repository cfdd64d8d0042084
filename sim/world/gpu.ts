import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { conductOf } from "./faults";
import type { WorldOptions } from "./options";
import type { Rental, WorldState } from "./state";

/** The GPU's sample goes missing once in this many minutes. */
const MISSED_SAMPLE_MINUTES = 7;

export function isGpuBusy(state: WorldState, rental: Rental): boolean {
  const working = conductOf(rental, state) === "works" && rental.prover.held.length > 0;
  return working || (rental.phase === "benchmark" && !rental.fault);
}

/** Remembers as much of the GPU's past as a lagging listing needs. */
export function noteGpuUse(state: WorldState, options: WorldOptions, rental: Rental): void {
  const busy = isGpuBusy(state, rental);
  if (busy === (rental.gpuChanges?.at(-1)?.busy ?? false)) return;
  const changes = rental.gpuChanges ?? [];
  const shown = changes.findLastIndex(({ atMs }) => atMs <= sampledAtMs(state, options));
  rental.gpuChanges = [...changes.slice(Math.max(0, shown)), { atMs: state.nowMs, busy }];
}

/** The GPU's figures as vast.ai lists them: delayed, and sometimes missing, which reads as idle at 0 °C. */
export function listedGpu(
  state: WorldState,
  options: WorldOptions,
  rental: Rental,
): { gpu_util: number | null; gpu_temp: number | null } {
  const { gpuReadings } = options;
  if (gpuReadings === "missing" || gpuReadings === "ssh_only") return { gpu_util: null, gpu_temp: null };
  if ((Math.floor(state.nowMs / MINUTE_MS) + rental.id) % MISSED_SAMPLE_MINUTES === 0)
    return { gpu_util: 0, gpu_temp: 0 };
  const busy = rental.gpuChanges?.findLast(({ atMs }) => atMs <= sampledAtMs(state, options))?.busy;
  return busy && gpuReadings !== "zero" ? { gpu_util: 87.5, gpu_temp: 68 } : { gpu_util: 0, gpu_temp: 36 };
}

function sampledAtMs(state: WorldState, options: WorldOptions): number {
  return state.nowMs - options.gpuLagSeconds * SECOND_MS;
}
