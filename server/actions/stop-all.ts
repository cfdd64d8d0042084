import type { Context, Core } from "@/server/context";
import { type Actor, isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import { defineFact } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Instance } from "@/server/db/types";
import { listingFact } from "@/server/instances/facts";
import { isOurLabel } from "@/server/instances/identity";
import { liveInstances, ours } from "@/server/instances/instances";
import { DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import { readSettings } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";
import { type Fence, petition } from "./gate";
import { argsOf } from "./ledger";
import type { DrainArgs } from "./types";

/**
 * The operator's order to destroy everything of ours. It is stored because some machines cannot be destroyed at
 * once: vast.ai may not have listed a new rental yet, or may list one that our books have never seen.
 */
export interface StopOrder {
  actor: Actor;
  atMs: number;
  /** Machines may finish the jobs that they hold, for as long as any drain may take. */
  drain: boolean;
  /** Ours when the order was given, adopted ones included. */
  instanceIds: number[];
}

export const stopOrderFact = defineFact<StopOrder | null>("stop_order", null);

const REASON = "The operator stopped everything.";

/** Pauses, and asks the gate to destroy every instance of ours. It needs neither the queue nor a diagnosis. */
export async function stopAll(ctx: Context, actor: Actor, drain: boolean): Promise<void> {
  await withFleetLock(ctx, async (tx) => {
    await updateSettings(tx, { paused: true }, actor);
    const instanceIds = ours(await liveInstances(tx)).map(({ id }) => id);
    await stopOrderFact.write(tx, { actor, atMs: tx.clock.now().getTime(), drain, instanceIds });
  });
  await pursueStopOrder(ctx);
}

/** Asks again for whatever the order has not reached yet. Each tick calls it, until the order is over. */
export async function pursueStopOrder(ctx: Context, fence?: Fence): Promise<void> {
  if ((await stopOrderFact.read(ctx)) === null) return;
  const standing = await withFleetLock(ctx, standingOrder);
  if (!standing) return;

  const { order, left } = standing;
  const force = !order.drain || minutesSince(new Date(order.atMs), ctx.clock.now()) >= DRAIN_PATIENCE_MINUTES;
  for (const instance of left) {
    if (instance.state === "destroying" || (!force && (await isDrainingToGo(ctx, instance)))) continue;
    await petition(
      ctx,
      {
        request: { kind: "destroy", instanceId: instance.id, force },
        asker: { actor: order.actor, reason: REASON },
        mandate: { kind: "follow_up", parentId: null },
      },
      fence,
    );
  }
}

/** Ends the order once the operator resumes, or once nothing is left and vast.ai's list has been read since. */
async function standingOrder(tx: Core): Promise<{ order: StopOrder; left: Instance[] } | null> {
  const order = await stopOrderFact.read(tx);
  if (!order) return null;
  const left = ours(await liveInstances(tx)).filter((instance) => isCovered(tx, order, instance));
  const listedSince = ((await listingFact.read(tx)).observedAtMs ?? 0) > order.atMs;
  const { paused } = await readSettings(tx);
  if (paused && (left.length > 0 || !listedSince)) return { order, left };
  await stopOrderFact.write(tx, null);
  tx.signals.changed();
  return null;
}

/** What the operator rents or adopts after giving the order is spared. */
function isCovered({ installation }: Core, order: StopOrder, instance: Instance): boolean {
  if (order.instanceIds.includes(instance.id)) return true;
  const rentedSince = instance.rentedBy !== null && instance.rentedAt.getTime() > order.atMs;
  return isOurLabel(installation, instance.label) && !rentedSince;
}

/** Any other drain may be undone, or may end in a stop that leaves the disk billing. */
async function isDrainingToGo({ db }: Core, { drainActionId }: Instance): Promise<boolean> {
  const drain = drainActionId === null ? null : await db.action.findUnique({ where: { id: drainActionId } });
  return drain !== null && isOperator(drain.actor) && argsOf<DrainArgs>(drain).next === "destroy";
}
