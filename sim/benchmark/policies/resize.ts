import { bidFor } from "@/server/planner/bids";
import { Random } from "@/sim/world/random";
import type { World } from "../world";

const CHEAPEST = 5;

/**
 * How every baseline reaches the size that it wants. Starting machines count, and are the first to go. One that `bids`
 * chooses among the lowest floors, and offers what the planner would.
 */
export function resizer(world: World, bids = false): (wanted: number) => void {
  const random = new Random(world.seed, "choice of offer");
  return (wanted) => {
    while (world.fleet.length < Math.min(wanted, world.scenario.maxMachines)) {
      const offers = world.offers(CHEAPEST, bids);
      if (offers.length === 0) break;
      const host = random.pick(offers);
      if (!world.rent(host, bids ? bidFor({ ...host, gpuCount: 1 }) : null)) break;
    }
    while (world.fleet.length > wanted) {
      const rental = world.fleet.findLast(({ state }) => state === "starting") ?? world.fleet.at(-1);
      if (rental) world.destroy(rental);
    }
  };
}
