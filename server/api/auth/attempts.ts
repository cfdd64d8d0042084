import { type Clock, MINUTE_MS } from "@/server/core/clock";

export const MAX_FAILED_SIGN_INS = 10;
const WINDOW_MS = MINUTE_MS;
const MAX_ADDRESSES = 10_000;

/** Counts sign-ins by address, within this process. One that succeeds is not held against the address. */
export class SignInAttempts {
  private readonly windows = new Map<string, { count: number; endsAtMs: number }>();

  constructor(private readonly clock: Clock) {}

  /** Called before the token is looked up, so that a burst cannot outrun the count. False means "too many". */
  admit(address: string): boolean {
    const nowMs = this.clock.now().getTime();
    // Windows are of one length, so the order in which they began is the order in which they end.
    for (const [oldest, { endsAtMs }] of this.windows) {
      if (endsAtMs > nowMs && this.windows.size <= MAX_ADDRESSES) break;
      this.windows.delete(oldest);
    }
    const window = this.windows.get(address) ?? { count: 0, endsAtMs: nowMs + WINDOW_MS };
    this.windows.set(address, window);
    if (window.count >= MAX_FAILED_SIGN_INS) return false;
    window.count += 1;
    return true;
  }

  succeeded(address: string): void {
    const window = this.windows.get(address);
    if (window && window.count > 0) window.count -= 1;
  }
}
