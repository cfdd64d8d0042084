import { after, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Action } from "@/server/db/types";
import { ProviderError } from "@/server/providers/types";
import { amend, ledgerText, OPEN } from "../ledger";

/** Short enough that a destroy is repeated within a minute, including its wait for vast.ai's rate limit. */
const MAX_BACKOFF_SECONDS = 40;

/** Runs `body` under the fleet lock, unless the action has been overridden or finished since it was claimed. */
export function ifStillOpen(core: Core, action: Action, body: (tx: Core) => Promise<unknown>): Promise<void> {
  return withFleetLock(core, async (tx) => {
    if ((await tx.db.action.count({ where: { id: action.id, status: { in: OPEN } } })) > 0) await body(tx);
  });
}

export function retryLater(core: Core, action: Action, error: unknown): Promise<void> {
  const askedMs = error instanceof ProviderError ? (error.retryAfterMs ?? 0) : 0;
  const waitMs = Math.min(
    MAX_BACKOFF_SECONDS * SECOND_MS,
    Math.max(askedMs, 2 ** action.attempts * SECOND_MS),
  );
  return ifStillOpen(core, action, (tx) =>
    amend(tx, action.id, {
      status: "pending",
      code: error instanceof ProviderError ? error.code : "error",
      outcome: ledgerText(tx, describeError(error)),
      dueAt: after(tx.clock.now(), waitMs),
    }),
  );
}

/** Returns the provider's error as a value. Any other error is a fault of ours, and is thrown. */
export async function attempt(call: Promise<void>): Promise<ProviderError | null> {
  try {
    await call;
    return null;
  } catch (error) {
    if (error instanceof ProviderError) return error;
    throw error;
  }
}
