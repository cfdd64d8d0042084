import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { readSettings } from "@/server/settings/read";
import { type Loop, startLoop } from "./loop";

/** The shortest gap between ticks that a nudge can cause, since each tick lists the instances at vast.ai. */
export const NUDGE_GAP_MS = 3 * SECOND_MS;

/** How often a replica tries for the lease while another holds it. */
const STANDBY_MS = 5 * SECOND_MS;

/** How soon a changed `tick_seconds` is noticed. */
const SETTINGS_POLL_MS = SECOND_MS;

/** Calls `reconcile` every tick and soon after each wake. It returns whether this replica holds the lease. */
export function startTicker(
  ctx: Context,
  signal: AbortSignal,
  reconcile: (ctx: Context) => Promise<boolean>,
): Loop {
  let lastTickMs = Number.NEGATIVE_INFINITY;
  let nudged = false;
  let leading = true;

  const loop = startLoop(ctx, "reconcile", signal, async () => {
    const tickMs = (await readSettings(ctx)).tick_seconds * SECOND_MS;
    const gapMs = Math.min(tickMs, nudged ? NUDGE_GAP_MS : tickMs, leading ? tickMs : STANDBY_MS);
    const nowMs = ctx.clock.now().getTime();
    // A last tick that lies in the future means that the clock was set back.
    const waitMs = nowMs < lastTickMs ? 0 : lastTickMs + gapMs - nowMs;
    if (waitMs > 0) return Math.min(waitMs, SETTINGS_POLL_MS);

    lastTickMs = nowMs;
    nudged = false;
    leading = await reconcile(ctx);
    return 0;
  });

  return {
    stopped: loop.stopped,
    wake() {
      nudged = true;
      loop.wake();
    },
  };
}
