import type { Clock } from "@/server/core/clock";

export interface ManualClock extends Clock {
  advance(ms: number): void;
  set(time: Date): void;
}

/** Stands still until it is moved. `sleep` moves it and returns at once. */
export function manualClock(start = new Date("2026-03-02T12:00:00Z")): ManualClock {
  let nowMs = start.getTime();
  return {
    now: () => new Date(nowMs),
    advance(ms) {
      nowMs += ms;
    },
    set(time) {
      nowMs = time.getTime();
    },
    async sleep(ms, signal) {
      signal?.throwIfAborted();
      nowMs += Math.max(0, ms);
    },
  };
}
