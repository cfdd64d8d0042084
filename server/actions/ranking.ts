import { after, HOUR_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { ours } from "@/server/db/instance-state";
import { liveInstances } from "@/server/instances/lookup";
import { pastRentals } from "@/server/market/history";
import { rankOffers } from "@/server/planner/offers";
import type { RankedOffer } from "@/server/planner/types";
import type { MachineSettings, PolicySettings } from "@/server/pools/snapshot";
import { toMachine, toPolicy } from "@/server/pools/snapshot";
import type { Offer } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";

export type RankingSettings = MachineSettings & PolicySettings & Pick<Settings, "worker_image">;

const BACK_OF_THE_LINE_HOURS = 6;

/** Offers in the order in which the gate would rent them. */
export async function rankedOffers(
  core: Core,
  settings: RankingSettings,
  offers: readonly Offer[],
): Promise<RankedOffer<Offer>[]> {
  if (offers.length === 0) return [];
  const now = core.clock.now();
  const machines = ours(await liveInstances(core)).map((instance) => toMachine(instance, settings, now));
  const history = await pastRentals(core, settings);
  const ranked = rankOffers(offers, { policy: toPolicy(settings), machines, history });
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
