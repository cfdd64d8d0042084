import { z } from "zod";
import type { Context } from "@/server/context";
import { MINUTE_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import { definePoolFact } from "@/server/db/facts";
import { ProviderError } from "@/server/providers/types";
import { readSettings } from "@/server/settings/read";
import { findOffers } from "./offers";
import { removedSchema } from "./removed";

/** A survey uses vast.ai's daily quota of rows, which renting needs too. */
const SURVEY_GAP_MS = 10 * MINUTE_MS;

/** A sample of the whole market, put through the filter. */
const surveySchema = z.object({
  filter: z.string(),
  atMs: z.number(),
  passed: z.number(),
  removed: removedSchema,
});

export const surveyFact = definePoolFact("offer_survey", surveySchema.nullable(), null);

/** Searches again as soon as the pace of searches allows, and samples the market to see what the filter costs. */
export async function refreshOffers(ctx: Context): Promise<void> {
  const { error } = await findOffers(ctx, { atLeast: Number.POSITIVE_INFINITY });
  const { offer_filter: filter, worker_disk_gb: diskGb } = await readSettings(ctx);
  const last = await surveyFact.read(ctx);
  const atMs = ctx.clock.now().getTime();
  if (error !== null || (last?.filter === filter && Math.abs(atMs - last.atMs) < SURVEY_GAP_MS)) return;

  try {
    const { offers, removed } = await ctx.provider.search({
      filter,
      diskGb,
      excludeHostIds: [],
      survey: true,
    });
    await surveyFact.write(ctx, { filter, atMs, passed: offers.length, removed });
    ctx.signals.changed();
  } catch (failure) {
    throw failure instanceof ProviderError ? new Problem(502, failure.code, failure.message) : failure;
  }
}
