import { counted, dollars } from "@/server/core/format";
import { findOffers } from "@/server/market/offers";
import { describeRemoved } from "@/server/market/removed";
import type { Check } from "../check";

/** With fewer hosts, nothing is left to rent once one fails to start and someone else takes another. */
const ENOUGH_HOSTS = 3;

export const offers: Check = {
  title: "Offer filter",
  async run({ ctx, settings }) {
    const found = await findOffers(ctx, { atLeast: ENOUGH_HOSTS });
    if (found.error) {
      const fix =
        "See to the vast.ai key first. If the day's search quota is used up, it returns at 00:00 UTC.";
      return { status: "fail", message: found.error, fix };
    }
    const fix = `Loosen \`offer_filter\` in Settings.${mostRemoved(found.removed)}`;
    if (found.offers.length === 0) return { status: "fail", message: "No offer passes the filter.", fix };

    const hosts = new Set(found.offers.map((offer) => offer.hostId)).size;
    const cheapest = Math.min(...found.offers.map((offer) => offer.dollarsPerHour));
    const message = `The filter finds ${counted(found.offers.length, "offer")} on ${counted(hosts, "host")}, from ${dollars(cheapest)} an hour.`;
    if (cheapest > settings.max_dollars_per_hour || settings.max_instances === 0) {
      return {
        status: "fail",
        message: `${message} None fits the caps.`,
        fix: "Raise `max_dollars_per_hour` or `max_instances` in Settings.",
      };
    }
    return hosts < ENOUGH_HOSTS ? { status: "warn", message, fix } : { status: "pass", message };
  },
};

function mostRemoved(removed: Record<string, number>): string {
  const worst = describeRemoved(removed)
    .slice(0, 3)
    .map(({ by, offers }) => `\`${by}\` (${offers})`);
  return worst.length > 0 ? ` Most offers were removed by ${worst.join(", ")}.` : "";
}
