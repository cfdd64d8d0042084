import type { Instance } from "@/server/db/types";
import { dialect } from "@/server/providers/dialect";
import type { Settings } from "@/server/settings/schema";

const STEEP_RISE = 1.25;

/** Listed prices wobble by rounding. */
const ANY_RISE = 1.01;

/** Its host has raised its price by a quarter, or past what `offer_filter` allows. */
export function hasRisenInPrice(
  { dollarsPerHour, firstDollarsPerHour }: Pick<Instance, "dollarsPerHour" | "firstDollarsPerHour">,
  { offer_filter }: Pick<Settings, "offer_filter">,
): boolean {
  const rise = dollarsPerHour / (firstDollarsPerHour || dollarsPerHour);
  if (!(rise > ANY_RISE)) return false;
  return rise >= STEEP_RISE || !dialect.filterAllowsPrice(offer_filter, dollarsPerHour);
}
