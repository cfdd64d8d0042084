import { dialect } from "./dialect";
import type { ProviderStatus, RawStatus } from "./types";

/** Interprets the marketplace's raw status. It is done on every read, so that old stored rows mean the same as new. */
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
