import type { Clock } from "@/server/core/clock";
import type { Pacer } from "@/server/providers/vast/pace";

/** Paces a client that has no database. */
export function localPacer(clock: Clock): Pacer {
  const nextTurnMs = new Map<string, number>();
  return async (key, gapMs) => {
    const nowMs = clock.now().getTime();
    const turnMs = Math.max(nowMs, nextTurnMs.get(key) ?? nowMs);
    nextTurnMs.set(key, turnMs + gapMs);
    return turnMs - nowMs;
  };
}
