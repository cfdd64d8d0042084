import type { Context } from "@/server/context";
import { isOperator } from "@/server/core/actor";
import { after, SECOND_MS } from "@/server/core/clock";
import type { Action, Instance } from "@/server/db/types";
import { demandOf } from "@/server/demand/pool-source";
import { changeInstance } from "@/server/instances/save";
import { clearToSend } from "../judge-again";
import { conclude } from "../ledger";
import { ifStillOpen, retryLater } from "./retry";

/** Sets or lifts the queue's cordon. Where the queue has none, the worker asks us whether it should drain. */
export async function executeCordon(ctx: Context, action: Action, instance: Instance): Promise<void> {
  await clearToSend(ctx, action);
  const draining = action.kind === "drain";
  const source = demandOf(ctx);
  // A cordon that the operator set in the queue is lifted only when the operator asks.
  const isOperators = instance.cordoned && !instance.cordonedByUs;
  if (isOperators && !draining && !isOperator(action.actor)) {
    return ifStillOpen(ctx, action, (tx) =>
      conclude(tx, action.id, "done", "The operator's own cordon stays in place."),
    );
  }
  if (source?.cordon) {
    if (instance.workerId === null) {
      // A worker that was still starting has only its supervisor to drain it.
      if (draining && !(instance.supervised && instance.readyAt === null))
        return retryLater(
          ctx,
          action,
          new Error("It is not matched to a worker in the queue, so it cannot be cordoned."),
        );
    } else {
      // The cordon is marked as ours before the call, so that we still lift it if the reply is lost.
      await ifStillOpen(ctx, action, (tx) =>
        changeInstance(tx, instance.id, (current) => ({ ...current, cordonedByUs: !isOperators })),
      );
      try {
        await source.cordon(instance.workerId, draining);
      } catch (error) {
        return retryLater(ctx, action, error);
      }
    }
  }

  const delayMs = (source?.cordonDelaySeconds ?? 0) * SECOND_MS;
  await ifStillOpen(ctx, action, async (tx) => {
    await changeInstance(tx, instance.id, (current, now) => {
      if (!draining)
        return {
          ...current,
          cordoned: false,
          cordonedByUs: current.cordonedByUs && current.workerId !== null,
        };
      return current.drainActionId === action.id
        ? { ...current, drainHoldsAt: after(now, delayMs), emptyReadings: 0 }
        : current;
    });
    await conclude(tx, action.id, "done", draining ? "It is to take no new job." : "It takes jobs again.");
  });
}
