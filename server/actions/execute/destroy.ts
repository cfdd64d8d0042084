import type { Context } from "@/server/context";
import type { Action, Instance } from "@/server/db/types";
import { saveLogs } from "@/server/diagnosis/save-logs";
import { applyDestroy } from "@/server/instances/apply-listing";
import { changeInstance } from "@/server/instances/save";
import { clearToSend } from "../judge-again";
import { conclude } from "../ledger";
import { attempt, ifStillOpen, retryLater } from "./retry";

/** Sends a destroy, and schedules another attempt until vast.ai confirms it. */
export async function executeDestroy(
  ctx: Context,
  action: Action,
  instance: Instance,
  vastId: number,
): Promise<void> {
  if (instance.failed && action.attempts === 1) await saveLogs(ctx, instance);
  const error = await attempt(ctx.provider.destroy(vastId, () => clearToSend(ctx, action)));
  if (error) return retryLater(ctx, action, error);

  await ifStillOpen(ctx, action, async (tx) => {
    await changeInstance(tx, instance.id, (current, now) => applyDestroy(current, action.reason, now));
    await conclude(tx, action.id, "done", "vast.ai confirmed it.");
  });
}
