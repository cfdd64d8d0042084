import { after, HOUR_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Deal } from "@/server/market/bids";
import { pastRentals } from "@/server/market/history";
import { rankOffers } from "@/server/planner/offers";
import type { RankedOffer } from "@/server/planner/types";
import { type MachineSettings, type PolicySettings, toPolicy } from "@/server/pools/snapshot";
import type { Settings } from "@/server/settings/schema";

export type RankingSettings = MachineSettings &
  PolicySettings &
  Pick<Settings, "worker_image" | "rental_type">;

const BACK_OF_THE_LINE_HOURS = 6;

/** Offers in the order in which the gate would rent them. */
export async function rankedOffers(
  core: Core,
  settings: RankingSettings,
  deals: readonly Deal[],
  urgent = false,
): Promise<RankedOffer<Deal>[]> {
  if (deals.length === 0) return [];
  const history = await pastRentals(core, settings);
  const ranked = rankOffers(deals, { policy: toPolicy(settings), history, urgent });
  const triedAtMs = await fruitlessTries(core);
  return ranked.sort((a, b) => (triedAtMs.get(a.offer.hostId) ?? 0) - (triedAtMs.get(b.offer.hostId) ?? 0));
}

/**
 * Returns when a create on each host last produced no instance. That may have been vast.ai's fault, so the host is
 * ranked last instead of being banned.
 */
async function fruitlessTries({ db, clock }: Core): Promise<Map<number | null, number>> {
  const tries = await db.instance.findMany({
    where: {
      goneAt: { gt: after(clock.now(), -BACK_OF_THE_LINE_HOURS * HOUR_MS) },
      createSentAt: { not: null },
      listedAt: null,
    },
    select: { hostId: true, rentedAt: true },
    orderBy: { id: "asc" },
  });
  return new Map(tries.map(({ hostId, rentedAt }) => [hostId, rentedAt.getTime()]));
}
