import type { Settings } from "@/server/settings/schema";

export const EPOCH_SECONDS = 30;

const GENESIS_SECONDS: Record<Settings["curio_network"], number> = {
  mainnet: 1_598_306_400,
  calibration: 1_667_326_380,
};

/** Filecoin's epochs keep wall time, so the height needs no chain node. */
export function chainHeight(now: Date, network: Settings["curio_network"]): number {
  return Math.floor((now.getTime() / 1_000 - GENESIS_SECONDS[network]) / EPOCH_SECONDS);
}
