import { z } from "zod";
import type { Context } from "@/server/context";
import { type Actor, actorSchema, isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { defineSafeguard } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { isOurLabel } from "@/server/instances/identity";
import { liveInstances } from "@/server/instances/lookup";
import { DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import { ProviderError } from "@/server/providers/types";
import { readSettings } from "@/server/settings/read";
import { updateSettings } from "@/server/settings/update";
import { petition } from "./gate";
import { argsOf } from "./ledger";
import type { DrainArgs } from "./types";

/**
 * The operator's order to destroy everything of ours. It is stored because some machines cannot be destroyed at
 * once: vast.ai may not have listed a new rental yet, or may list one that our books have never seen.
 */
const stopOrderSchema = z.object({
  actor: actorSchema,
  atMs: z.number(),
  /** Machines may finish the jobs that they hold, for as long as any drain may take. */
  drain: z.boolean(),
  /** The instances that we managed when the order was given, including adopted ones. */
  vastIds: z.array(z.number()),
  /** Instances that we have recorded as destroyed, but that vast.ai still lists. */
  stillListed: z.array(z.number()),
});

export type StopOrder = z.infer<typeof stopOrderSchema>;

export const stopOrderFact = defineSafeguard("stop_order", stopOrderSchema.nullable(), null);

const HURRY_MINUTES = 2;

const REASON = "The operator stopped everything.";

/** Pauses, and asks the gate to destroy every instance of ours. It needs neither the queue nor a diagnosis. */
export async function stopAll(ctx: Context, actor: Actor, drain: boolean): Promise<void> {
  const { order, fleet } = await withFleetLock(ctx, async (tx) => {
    await updateSettings(tx, { paused: true }, actor);
    const fleet = ours(await liveInstances(tx));
    const vastIds = fleet.flatMap(({ vastId }) => vastId ?? []);
    const order = { actor, atMs: tx.clock.now().getTime(), drain, vastIds, stillListed: [] };
    await stopOrderFact.write(tx, order);
    return { order, fleet };
  });
  await destroyAll(ctx, order, fleet);
}

/** Each tick carries the order on, until vast.ai's list shows nothing that it covers, or the operator resumes. */
export async function pursueStopOrder(ctx: Context): Promise<void> {
  const order = await stopOrderFact.read(ctx);
  if (!order) return;
  if (!(await readSettings(ctx)).paused) return replaceOrder(ctx, order, null);

  // Someone is waiting for the answer, so the next tick comes early.
  if (minutesSince(new Date(order.atMs), ctx.clock.now()) < HURRY_MINUTES) ctx.signals.nudge("reconcile");
  const fleet = ours(await liveInstances(ctx));
  const left = fleet.filter((instance) => isCovered(ctx, order, instance));
  if (left.length > 0) return destroyAll(ctx, order, left);

  const stillListed = await findStillListed(ctx, order, fleet);
  if (stillListed) await replaceOrder(ctx, order, stillListed.length > 0 ? { ...order, stillListed } : null);
}

/** What the operator rents or adopts after giving the order is spared. */
function isCovered({ installation }: Core, order: StopOrder, instance: Instance): boolean {
  if (instance.vastId !== null && order.vastIds.includes(instance.vastId)) return true;
  const rentedSince = instance.rentedBy !== null && instance.rentedAt.getTime() > order.atMs;
  return isOurLabel(installation, instance.label) && !rentedSince;
}

async function destroyAll(ctx: Context, order: StopOrder, left: Instance[]): Promise<void> {
  const force = !order.drain || minutesSince(new Date(order.atMs), ctx.clock.now()) >= DRAIN_PATIENCE_MINUTES;
  for (const instance of left) {
    if (instance.state === "destroying" || (!force && (await isDrainingToGo(ctx, instance)))) continue;
    const request = { kind: "destroy", instanceId: instance.id, force } as const;
    const asker = { actor: order.actor, reason: REASON };
    await petition(ctx, { request, asker, mandate: { kind: "follow_up", parentId: null } });
  }
}

/** Whether the operator's drain will end in a destroy. Any other drain may be undone, or leave a disk billing. */
async function isDrainingToGo({ db }: Core, { drainActionId }: Instance): Promise<boolean> {
  const drain = drainActionId === null ? null : await db.action.findUnique({ where: { id: drainActionId } });
  return drain !== null && isOperator(drain.actor) && argsOf<DrainArgs>(drain).next === "destroy";
}

/** Asks for the list afresh, since the tick's own may be older than the last destroy. Null when it cannot be read. */
async function findStillListed(ctx: Context, order: StopOrder, spared: Instance[]): Promise<number[] | null> {
  try {
    return (await ctx.provider.list())
      .filter(({ id, label }) => order.vastIds.includes(id) || isOurLabel(ctx.installation, label))
      .filter(({ label }) => !spared.some((instance) => instance.label === label))
      .map(({ id }) => id);
  } catch (error) {
    if (error instanceof ProviderError) return null;
    throw error;
  }
}

/** Replaces the stored order, unless the operator has given a newer one. */
function replaceOrder(core: Core, old: StopOrder, next: StopOrder | null): Promise<void> {
  return withFleetLock(core, async (tx) => {
    if ((await stopOrderFact.read(tx))?.atMs === old.atMs) await stopOrderFact.write(tx, next);
    tx.signals.changed();
  });
}
