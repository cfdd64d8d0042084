/**
 * A host's lowest bid as a share of its on-demand price, at each quarter of the market. The quartiles are those of
 * 254 recorded offers, and the two ends are assumptions.
 */
const FLOOR_SHARES = [0.3, 0.54, 0.77, 0.88, 1.05];

/** The floor's share of the price for a host at this `place` in the market, from 0 up to 1. */
export function floorShareAt(place: number): number {
  const quarter = Math.floor(place * 4);
  const [low = 1, high = low] = FLOOR_SHARES.slice(quarter);
  return low + (high - low) * (place * 4 - quarter);
}
