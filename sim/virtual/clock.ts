import type { Clock } from "@/server/core/clock";

interface Sleeper {
  untilMs: number;
  wake: () => void;
}

/** After this many turns of the event loop without work, every task is taken to be asleep. */
const QUIET_TURNS = 2;

/**
 * A clock that moves only when every task is asleep, and then jumps to the earliest wake-up. Concurrent waits
 * overlap and end in order, but take no real time. Work that the event loop cannot see, such as a query to a
 * real server, must be wrapped in `during`.
 */
export class VirtualClock implements Clock {
  private nowMs: number;
  /** Soonest first. */
  private readonly sleepers: Sleeper[] = [];
  private working = 0;
  private quietTurns = 0;
  private watching = false;

  constructor(start: Date) {
    this.nowMs = start.getTime();
  }

  readonly now = (): Date => new Date(this.nowMs);

  readonly sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => {
        this.sleepers.splice(this.sleepers.indexOf(sleeper), 1);
        reject(signal?.reason);
      };
      const wake = (): void => {
        signal?.removeEventListener("abort", abort);
        resolve();
      };
      const sleeper = { untilMs: this.nowMs + Math.max(0, Math.ceil(ms)), wake };
      signal?.addEventListener("abort", abort, { once: true });
      this.sleepers.splice(
        this.sleepers.findLastIndex((other) => other.untilMs <= sleeper.untilMs) + 1,
        0,
        sleeper,
      );
      this.stir();
    });

  /** Moves time on at once, while nothing runs. */
  advance(ms: number): void {
    this.nowMs += Math.max(0, Math.ceil(ms));
  }

  /** Holds time still until `work` has settled. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.working++;
    try {
      return await work();
    } finally {
      this.working--;
      this.stir();
    }
  }

  private stir(): void {
    this.quietTurns = 0;
    if (this.watching || this.sleepers.length === 0) return;
    this.watching = true;
    setImmediate(this.watch);
  }

  private readonly watch = (): void => {
    this.watching = this.working === 0 && this.sleepers.length > 0;
    if (!this.watching) return;
    if (++this.quietTurns >= QUIET_TURNS) {
      const first = this.sleepers.shift() as Sleeper;
      this.nowMs = Math.max(this.nowMs, first.untilMs);
      this.quietTurns = 0;
      first.wake();
    }
    setImmediate(this.watch);
  };
}
