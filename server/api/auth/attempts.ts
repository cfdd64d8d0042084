import { type Clock, MINUTE_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";

/** Our HTTP server puts the client's address in this header, replacing any value that the client sent. */
export const PEER_HEADER = "x-fleetwarden-peer";

export const MAX_FAILED_SIGN_INS = 10;

/** This limit is higher, because a script with an old token fails far more often than a person does. */
export const MAX_GUESSED_BEARERS = 100;

const WINDOW_MS = MINUTE_MS;
const MAX_ADDRESSES = 10_000;

/** Limits the failures of each address in a minute, within this process. */
class AttemptLimit {
  private readonly windows = new Map<string, { count: number; endsAtMs: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly maxFailures: number,
  ) {}

  /**
   * A null result is a failure. Each attempt counts as one until it succeeds, so parallel guesses count too.
   */
  async attempt<T>(headers: Headers, check: () => Promise<T | null>): Promise<T | null> {
    const window = this.windowOf(headers.get(PEER_HEADER) ?? "unknown");
    if (window.count >= this.maxFailures) {
      throw new Problem(429, "too_many_attempts", "Too many failed sign-ins. Wait a minute and try again.");
    }
    window.count += 1;
    const result = await check();
    if (result !== null) window.count -= 1;
    return result;
  }

  private windowOf(address: string): { count: number } {
    const nowMs = this.clock.now().getTime();
    // All windows have the same length, so the oldest entries in the map are the first to expire.
    for (const [oldest, { endsAtMs }] of this.windows) {
      if (endsAtMs > nowMs && this.windows.size <= MAX_ADDRESSES) break;
      this.windows.delete(oldest);
    }
    const window = this.windows.get(address) ?? { count: 0, endsAtMs: nowMs + WINDOW_MS };
    this.windows.set(address, window);
    return window;
  }
}

export type AttemptLimits = Record<"signIn" | "bearer", AttemptLimit>;

export function attemptLimits(clock: Clock): AttemptLimits {
  return {
    signIn: new AttemptLimit(clock, MAX_FAILED_SIGN_INS),
    bearer: new AttemptLimit(clock, MAX_GUESSED_BEARERS),
  };
}
