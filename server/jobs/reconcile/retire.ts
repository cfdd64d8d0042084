import { minutesSince } from "@/server/core/clock";
import { forgetPoolFacts } from "@/server/db/facts";
import { withFleetLock } from "@/server/db/fleet-lock";
import { demandOf } from "@/server/demand/pool-source";
import { isDrained } from "@/server/instances/drained";
import { poolInstances } from "@/server/instances/lookup";
import { DRAIN_PATIENCE_MINUTES } from "@/server/money/budget";
import { finishDeletion } from "@/server/settings/pools";
import { isReleasing } from "./follow-up";
import type { Tick } from "./tick";

/** Only the operator can delete a pool, so its machines go on that authority, even in a pause. */
const DELETION = { id: null, actor: "operator" };

/** Drains and destroys the machines of a pool that is being deleted. */
export async function retire(tick: Tick): Promise<void> {
  const { pool, drains } = tick.picture;
  if (!pool.deleting) return;
  for (const instance of await tick.instances()) {
    const drain = drains.get(instance.id);
    const isGoing = instance.state === "draining" && drain?.actor === DELETION.actor && isReleasing(drain);
    // A pool is often deleted because its queue has gone, and `followUp` ends no drain without a reading.
    const isOver =
      isDrained(instance) || minutesSince(instance.stateSince, tick.now) >= DRAIN_PATIENCE_MINUTES;
    if (instance.state === "destroying" || (isGoing && (tick.reading || !isOver))) continue;
    const request = { kind: "destroy", instanceId: instance.id, force: isGoing } as const;
    await tick.continue(DELETION, request, `The pool ${pool.name} was deleted.`);
  }
}

/** Ends a pool's deletion once its last machine has gone. */
export async function forgetIfRetired({ ctx, picture: { pool, instances } }: Tick): Promise<void> {
  if (!pool.deleting || instances.length > 0) return;
  await withFleetLock(ctx, async (tx) => {
    if ((await poolInstances(tx)).length > 0) return;
    if (await finishDeletion(tx, pool.name)) await forgetPoolFacts(tx, pool.name);
  });
  demandOf(ctx)?.forget?.(pool.name);
}
