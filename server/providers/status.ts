import { dialect } from "./dialect";
import type { ProviderStatus, RawStatus } from "./types";

/** The marketplace's words are read each time, so a stored instance means the same as a listed one, whatever its age. */
export function providerStatus(raw: RawStatus): ProviderStatus {
  return dialect.readStatus(raw);
}

/** The marketplace says that its container runs. That says nothing of the worker inside. */
export function isUp(raw: RawStatus): boolean {
  return providerStatus(raw).container === "running";
}

export function isHalted(raw: RawStatus): boolean {
  return providerStatus(raw).container === "stopped";
}
