import { pursueStopOrder } from "@/server/actions/stop-all";
import { watchAgent } from "@/server/agent/health";
import { recordTick } from "@/server/alerts/heartbeat";
import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { UnreadableFact } from "@/server/db/facts";
import { acquireLease, assertLease } from "@/server/db/lease";
import { liveInstances } from "@/server/instances/lookup";
import { watchForTwin } from "@/server/instances/twin";
import { readSettings } from "@/server/settings/read";
import { pauseForDamage } from "./reconcile/damaged-fact";
import { followUp } from "./reconcile/follow-up";
import { heal } from "./reconcile/heal";
import { investigate } from "./reconcile/investigate";
import { notify } from "./reconcile/notify";
import { protectStorage } from "./reconcile/protect-storage";
import { proveLaunch } from "./reconcile/prove-launch";
import { takeReadings } from "./reconcile/readings";
import { rollOut } from "./reconcile/roll-out";
import { scale } from "./reconcile/scale";
import { Tick } from "./reconcile/tick";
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
  const settings = await readSettings(unfenced);
  const known = await liveInstances(unfenced);
  const leaseMs =
    Math.max(LEASE_MS, (settings.tick_seconds + 10) * SECOND_MS) + known.length * LISTING_MS_PER_INSTANCE;
  const lease = await acquireLease(unfenced, "reconcile", leaseMs);
  if (!lease) return false;
  const ctx: Context = { ...unfenced, fence: (db) => assertLease({ db }, lease) };

  try {
    const readings = await takeReadings(ctx, known);
    const updated = await updateFleet(ctx, readings);
    if (!updated) return true;
    const { picture } = updated;
    if (picture.listing.error === null) await watchForTwin(ctx, picture.instances);

    const tick = new Tick(ctx, picture, updated.settings);
    await investigate(tick);
    await protectStorage(tick);
    await followUp(tick);
    await heal(tick);
    const rollout = await proveLaunch(tick);
    const plan = await scale(tick, rollout);
    const heldUp = await rollOut(tick, rollout, plan);
    await notify(tick, plan, { ...rollout, heldUp });
    await pursueStopOrder(ctx);
    await watchAgent(ctx, tick.settings);
    await recordTick(ctx);
    return true;
  } catch (error) {
    if (error instanceof Problem && error.code === "lease_lost") return false;
    if (!(error instanceof UnreadableFact)) throw error;
    await pauseForDamage(ctx, error);
    return true;
  }
}
