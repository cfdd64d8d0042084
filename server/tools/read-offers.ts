import { z } from "zod";
import { findOffers } from "@/server/market/offers";
import { offersReport } from "@/server/reports/offers";
import { inExistingPool } from "@/server/reports/scope";
import { asRows } from "./rows";
import { defineTool, poolName } from "./tool";

const SHOWN = 8;

export const readOffers = defineTool({
  name: "read_offers",
  description: "The best offers, by expected dollars per job.",
  effect: "reads",
  input: z.object({ pool: poolName }),
  async run(ctx, input) {
    const inPool = await inExistingPool(ctx, input);
    await findOffers(inPool);
    const { offers, error, removed } = await offersReport(inPool);
    const rows = asRows(offers.slice(0, SHOWN), {
      gpu: (offer) => `${offer.gpu_count}x ${offer.gpu_name}`,
      dollars_per_hour: (offer) => offer.dollars_per_hour,
      jobs_per_hour: (offer) => Math.round(offer.jobs_per_hour),
      dollars_per_job: (offer) => offer.dollars_per_job,
    });
    return `${JSON.stringify({ usable: offers.length, error, removed })}\n${rows}`;
  },
});
