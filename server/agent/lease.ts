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

/** How long a killed run keeps its successor waiting. */
export const LEASE_MS = 15 * SECOND_MS;

/** Also how long a run that was cancelled from another process may go on waiting for the model. */
const RENEW_EVERY_MS = SECOND_MS;

/** The right to be the one running agent (rule 9). */
export interface Hold extends RunLease {
  deadline: Date;
  /** Aborts at the deadline, at shutdown or when the lease is lost. It saves time; `guard` is what keeps order. */
  signal: AbortSignal;
  /** The last write. It gives the lease up as it commits, so that no straggling call can act after it. */
  lastWrite(body: (tx: Core) => Promise<void>): Promise<void>;
}

/** Runs `body` while holding the agent's lease, or does nothing if a run is already under way. */
export async function withAgentLease(
  ctx: Context,
  maxSeconds: number,
  body: (hold: Hold) => Promise<void>,
): Promise<void> {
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
    await body({ deadline, signal: ended.signal, guard, write, lastWrite });
  } catch (error) {
    // Whoever took the lease has closed the run.
    if (!isLeaseLost(error)) throw error;
  } finally {
    ended.abort();
    shutdown[Symbol.dispose]();
    await renewing;
    await releaseLease(ctx, lease);
    ctx.signals.nudge("agent");
  }
}

/** Renewals stop at the deadline, so even a run that is stuck for good makes way for a successor. */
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
