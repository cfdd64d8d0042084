import { addAbortListener } from "node:events";
import type { Context } from "@/server/context";
import { after, SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import {
  acquireLease,
  assertLease,
  isLeaseLost,
  type Lease,
  releaseLease,
  renewLease,
} from "@/server/db/lease";
import { transaction } from "@/server/db/transaction";
import type { RunLease } from "@/server/tools/tool";
import { LimitReached } from "./failure";

export const AGENT_LEASE = "agent";

/** If a run's process is killed, the next run waits at most this long for the lease. */
export const LEASE_MS = 15 * SECOND_MS;

/** A run that another process has cancelled notices at its next renewal, so within this time. */
const RENEW_EVERY_MS = SECOND_MS;

/** The lease that a run holds, which ensures that only one agent run happens at a time. */
export interface Hold extends RunLease {
  deadline: Date;
  /**
   * Aborts at the deadline, at shutdown or when the lease is lost. It only ends waits early; `guard` is what
   * blocks late writes.
   */
  signal: AbortSignal;
  /**
   * Commits the run's last write and releases the lease together, so that no slow tool call can act later.
   */
  lastWrite(body: (tx: Core) => Promise<void>): Promise<void>;
}

/** Runs `body` while holding the agent's lease, or does nothing if a run is already under way. */
export async function withAgentLease<T>(
  ctx: Context,
  maxSeconds: number,
  body: (hold: Hold) => Promise<T>,
): Promise<T | undefined> {
  const lease = await acquireLease(ctx, AGENT_LEASE, LEASE_MS, { reentrant: false });
  if (!lease) return;

  const deadline = after(ctx.clock.now(), maxSeconds * SECOND_MS);
  const ended = new AbortController();
  const shutdown = addAbortListener(ctx.shutdown, () => ended.abort(ctx.shutdown.reason));
  const renewing = keepRenewing(ctx, lease, deadline, ended);

  const guard: Hold["guard"] = (tx) => assertLease(tx, lease);
  const write: Hold["write"] = (change) =>
    transaction(ctx, async (tx) => {
      await guard(tx);
      tx.signals.changed();
      return change(tx);
    });
  const lastWrite: Hold["lastWrite"] = (change) =>
    write(async (tx) => {
      await change(tx);
      await releaseLease(tx, lease);
    });

  try {
    return await body({ deadline, signal: ended.signal, guard, write, lastWrite });
  } catch (error) {
    // A lost lease needs no handling: whoever took it has already marked this run as cancelled.
    if (!isLeaseLost(error)) throw error;
  } finally {
    ended.abort();
    shutdown[Symbol.dispose]();
    await renewing;
    await releaseLease(ctx, lease);
    ctx.signals.nudge("agent");
  }
}

/** Renewals stop at the deadline, so the lease of a stuck run expires and the next run can start. */
async function keepRenewing(
  ctx: Context,
  lease: Lease,
  deadline: Date,
  ended: AbortController,
): Promise<void> {
  while (!ended.signal.aborted && ctx.clock.now() < deadline) {
    try {
      await ctx.clock.sleep(RENEW_EVERY_MS, ended.signal);
      if (!(await renewLease(ctx, lease, LEASE_MS)))
        ended.abort(new Problem(409, "lease_lost", "The run was cancelled."));
    } catch (error) {
      if (!ended.signal.aborted) ctx.log.warn({ err: error }, "the agent's lease could not be renewed");
    }
  }
  ended.abort(new LimitReached("max_seconds_per_run"));
}
