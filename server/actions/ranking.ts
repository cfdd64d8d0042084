import type { Core } from "@/server/context";
import { liveInstances, ours } from "@/server/instances/instances";
import { pastRentals } from "@/server/market/history";
import { rankOffers } from "@/server/planner/offers";
import type { RankedOffer } from "@/server/planner/types";
import { toMachine, toPolicy } from "@/server/pools/snapshot";
import type { Offer } from "@/server/providers/vast/types";
import type { Settings } from "@/server/settings/schema";

/** Offers in the order in which the gate would rent them. */
export async function rankedOffers(
  core: Core,
  settings: Settings,
  offers: readonly Offer[],
): Promise<RankedOffer<Offer>[]> {
  if (offers.length === 0) return [];
  const now = core.clock.now();
  const machines = ours(await liveInstances(core)).map((instance) => toMachine(instance, settings, now));
  const history = await pastRentals(core, settings);
  return rankOffers(offers, { policy: toPolicy(settings), machines, history });
}
