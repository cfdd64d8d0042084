import { pursueStopOrder } from "@/server/actions/stop-all";
import { watchAgent } from "@/server/agent/health";
import { recordTick } from "@/server/alerts/heartbeat";
import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { inPool } from "@/server/db/core";
import { UnreadableFact } from "@/server/db/facts";
import { acquireLease, assertLease } from "@/server/db/lease";
import { liveInstances } from "@/server/instances/lookup";
import { watchForTwin } from "@/server/instances/twin";
import { readPools } from "@/server/settings/pools";
import { pauseForDamage } from "./reconcile/damaged-fact";
import { followUp } from "./reconcile/follow-up";
import { heal } from "./reconcile/heal";
import { investigate } from "./reconcile/investigate";
import { notify, type Outcome } from "./reconcile/notify";
import { protectStorage } from "./reconcile/protect-storage";
import { proveLaunch } from "./reconcile/prove-launch";
import { takeReadings } from "./reconcile/readings";
import { forgetIfRetired, retire } from "./reconcile/retire";
import { rollOut } from "./reconcile/roll-out";
import { scale } from "./reconcile/scale";
import { type PoolTick, Tick } from "./reconcile/tick";
import { updateFleet } from "./reconcile/update-fleet";

/** Short enough that another replica takes over within a minute. */
const LEASE_MS = 45 * SECOND_MS;

/** vast.ai lists 25 instances a second, and the lease must outlast the listing. */
const LISTING_MS_PER_INSTANCE = 50;

/**
 * One tick: compares what should be with what is. It remembers nothing, so a restart is just another tick.
 * Returns false when another replica holds the lease.
 */
export async function reconcile(unfenced: Context): Promise<boolean> {
  const pools = await readPools(unfenced);
  const [{ settings }] = pools;
  const known = await liveInstances(unfenced);
  const leaseMs =
    Math.max(LEASE_MS, (settings.tick_seconds + 10) * SECOND_MS) + known.length * LISTING_MS_PER_INSTANCE;
  const lease = await acquireLease(unfenced, "reconcile", leaseMs);
  if (!lease) return false;
  const ctx: Context = { ...unfenced, fence: (db) => assertLease({ db }, lease) };

  try {
    const pictures = await updateFleet(ctx, await takeReadings(ctx, pools, known));
    const ticks = (pictures ?? []).map(
      (picture) => new Tick(inPool(ctx, picture.pool.name), picture, picture.pool.settings),
    );
    const [first] = ticks;
    if (!first) return true;
    if (first.picture.listing.error === null)
      await watchForTwin(
        ctx,
        ticks.flatMap(({ picture }) => picture.instances),
      );

    await act(ctx, first, ticks);
    await pursueStopOrder(ctx);
    await watchAgent(ctx, first.settings);
    await recordTick(ctx);
    return true;
  } catch (error) {
    if (error instanceof Problem && error.code === "lease_lost") return false;
    if (!(error instanceof UnreadableFact)) throw error;
    await pauseForDamage(ctx, error);
    return true;
  }
}

/** Takes each pool through the steps. Only scaling and the alerts look at all of them together. */
async function act(ctx: Context, first: PoolTick, ticks: readonly PoolTick[]): Promise<void> {
  const tended = [];
  for (const tick of ticks) {
    await investigate(tick);
    await protectStorage(tick);
    await followUp(tick);
    await heal(tick);
    await retire(tick);
    tended.push({ tick, rollout: await proveLaunch(tick) });
  }
  const { pools, books } = await scale(ctx, tended, first.settings);
  const outcomes: Outcome[] = [];
  for (const scaling of pools) {
    const { tick, rollout } = scaling;
    outcomes.push({
      ...scaling,
      heldUp: tick.picture.pool.deleting ? null : await rollOut(tick, rollout, scaling),
    });
  }
  await notify(first, outcomes, books);
  for (const tick of ticks) await forgetIfRetired(tick);
}
