import type { Context } from "@/server/context";
import { SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { NOT_GONE } from "@/server/db/instance-state";
import { acquireLease } from "@/server/db/lease";
import { isContactDue, type Rental, runningRentals } from "@/server/instances/contact";
import { twinRentals } from "@/server/instances/twin";
import { tunnelsOf } from "@/server/settings/pool-tunnels";
import { ownPool, type Pool, readPools } from "@/server/settings/pools";
import { createForwards } from "./links/forwards";
import { type News, recordNews, tunnelErrorOf } from "./links/record";
import { RentalLink } from "./links/rental-link";
import { type ListenerPorts, Targets } from "./links/targets";
import { type Loop, startLoop } from "./loop";

const PASS_MS = SECOND_MS;

/** Short enough that another replica has the tunnels up within ten seconds. */
const LEASE_MS = 6 * SECOND_MS;

/**
 * Keeps one SSH connection to each rental that has tunnels or a self-destruct watch, on the replica that holds the
 * lease. Without the database it keeps its connections, but opens no more and resets no watch, because another replica
 * may have taken over or nobody may be managing the fleet.
 */
export function startLinks(ctx: Context, signal: AbortSignal, listener: ListenerPorts | null): Loop {
  const links = new Map<number, RentalLink>();
  const targets = new Targets(listener);
  const forwardsOf = createForwards(ctx, targets, signal);

  function keepOnly(rentals: readonly Rental[]): void {
    const wanted = new Set(rentals.map(({ id }) => id));
    for (const [id, link] of links) {
      if (wanted.has(id)) continue;
      link.close();
      links.delete(id);
    }
  }

  /** Tells the rental's link what is wanted, and returns what it has found since the last pass. */
  function tend(rental: Rental, { settings }: Pool, takesOver: boolean): News | [] {
    const limitMinutes = settings.max_unattended_minutes ?? 0;
    const tunnels = tunnelsOf(ctx.config, settings);
    const link = links.get(rental.id) ?? new RentalLink(ctx, loop.wake);
    links.set(rental.id, link);
    const forwards = forwardsOf(rental, tunnels);
    const { contact, newHostKey: hostKey, problem } = link;
    const isDue = !contact && isContactDue(rental, limitMinutes, ctx.clock.now());
    link.tend({ rental, forwards, takesOver, unattendedMinutes: isDue ? limitMinutes : null });

    // Keep the stored problem until the first attempt ends, so that our restart does not make it look new.
    const found =
      problem === undefined ? rental.tunnelError : tunnelErrorOf(ctx, problem ?? targets.problemOf(tunnels));
    const tunnelError = forwards.length > 0 ? found : null;
    const isNews = contact || hostKey || tunnelError !== rental.tunnelError;
    return isNews ? { instanceId: rental.id, contact, hostKey, tunnelError } : [];
  }

  async function pass(): Promise<void> {
    const rentals = await runningRentals(ctx, ctx.config.tunnels.length > 0 ? "all" : "watched");
    const over = await pastProblems(ctx, rentals);
    const lease = rentals.length + over.length > 0 ? await acquireLease(ctx, "links", LEASE_MS) : null;
    keepOnly(lease ? rentals : []);
    if (!lease) return;

    const pools = await readPools(ctx);
    // If two installations each took the tunnels from the other, every worker would be cut off repeatedly.
    const takesOver = (await twinRentals(ctx)).length === 0;
    targets.recheck(signal);
    const news = [...over, ...rentals.flatMap((rental) => tend(rental, ownPool(rental, pools), takesOver))];
    if (news.length === 0) return;
    await recordNews(ctx, lease, news);
    for (const stored of news) links.get(stored.instanceId)?.forget(stored);
  }

  const loop = startLoop(ctx, "links", signal, async () => {
    await pass().catch((error) => {
      if (!(error instanceof Problem && error.code === "lease_lost")) throw error;
    });
    return PASS_MS;
  });
  return { wake: loop.wake, stopped: loop.stopped.then(() => keepOnly([])) };
}

/** Clears the tunnel error of each rental that has stopped or no longer needs a tunnel. */
async function pastProblems({ db }: Context, rentals: readonly Rental[]): Promise<News[]> {
  const kept = new Set(rentals.map(({ id }) => id));
  const broken = await db.instance.findMany({
    select: { id: true },
    where: { state: NOT_GONE, tunnelError: { not: null } },
  });
  return broken.flatMap(({ id }) => (kept.has(id) ? [] : { instanceId: id, tunnelError: null }));
}
