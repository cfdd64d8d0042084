import { after, HOUR_MS, msSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { NOT_GONE } from "@/server/db/instance-state";
import { BID_MEMORY_HOURS, type PastBid, type Terms, waysToRent } from "@/server/planner/bids";
import type { Offer } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";

const MOST_BIDS_READ = 2_000;

/** An offer, with the way in which it would be rented. */
export type Deal = Offer & Terms;

/** The bids of every pool, oldest first, since they all meet the same rivals. */
export async function pastBids({ db, clock }: Pick<Core, "db" | "clock">): Promise<PastBid[]> {
  const now = clock.now();
  const since = after(now, -BID_MEMORY_HOURS * HOUR_MS);
  const rows = await db.instance.findMany({
    where: {
      managed: true,
      bidDollarsPerHour: { not: null },
      listedAt: { not: null },
      OR: [{ state: NOT_GONE }, { goneAt: { gt: since } }],
    },
    select: { hostId: true, bidDollarsPerHour: true, rentedAt: true, outbidAt: true, goneAt: true },
    orderBy: { id: "desc" },
    take: MOST_BIDS_READ,
  });
  const hours = (from: Date, to: Date): number => Math.max(0, msSince(from, to)) / HOUR_MS;
  return rows.reverse().map(({ hostId, bidDollarsPerHour, rentedAt, outbidAt, goneAt }) => ({
    hostId,
    dollarsPerHour: bidDollarsPerHour ?? 0,
    hours: hours(rentedAt, outbidAt ?? goneAt ?? now),
    endedHoursAgo: hours(goneAt ?? now, now),
    outbid: outbidAt !== null,
  }));
}

export async function dealsOn(
  core: Pick<Core, "db" | "clock">,
  { rental_type }: Pick<Settings, "rental_type">,
  offers: readonly Offer[],
): Promise<Deal[]> {
  const learns = rental_type !== "on_demand" && offers.length > 0;
  return waysToRent(offers, rental_type, learns ? await pastBids(core) : []);
}
