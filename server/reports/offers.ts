import { z } from "zod";
import { rankedOffers } from "@/server/actions/ranking";
import type { Core } from "@/server/db/core";
import { dealsOn } from "@/server/market/bids";
import { cachedOffers } from "@/server/market/offers";
import { describeRemoved } from "@/server/market/removed";
import { surveyFact } from "@/server/market/survey";
import { poolInView } from "./scope";
import { iso, timeSchema } from "./wire";

const removedSchema = z.array(z.object({ by: z.string(), offers: z.number() }));

export const offersSchema = z.object({
  offers: z
    .array(
      z.object({
        id: z.number(),
        rank: z.number(),
        host_id: z.number(),
        gpu_name: z.string(),
        gpu_count: z.number(),
        ram_gb: z.number(),
        cpu_cores: z.number(),
        location: z.string().nullable(),
        reliability: z.number().nullable(),
        download_mbit_per_second: z.number().nullable(),
        download_dollars: z.number().describe("What the host charges for `worker_download_gb`"),
        dollars_per_hour: z.number(),
        rental_type: z.enum(["on_demand", "bid"]).describe("How it would be rented, at `dollars_per_hour`"),
        jobs_per_hour: z.number(),
        dollars_per_job: z.number().describe("Expected, over the whole stay"),
        reason: z.string(),
      }),
    )
    .describe("Best first, one per host"),
  filter: z.string(),
  searched_at: timeSchema.nullable(),
  error: z.string().nullable(),
  paused_until: timeSchema.nullable(),
  removed: removedSchema.describe("What was dropped from the search that the ranking rests on"),
  survey: z
    .object({ at: timeSchema, passed: z.number(), removed: removedSchema })
    .nullable()
    .describe("A sample of the whole market, put through the filter here"),
  worker_image_set: z.boolean(),
});

export type OffersReport = z.infer<typeof offersSchema>;

/** The latest search, ranked as the planner would rank it. Never calls vast.ai. */
export async function offersReport(core: Core): Promise<OffersReport> {
  const { settings } = await poolInView(core);
  const found = await cachedOffers(core, settings);
  const ranked = await rankedOffers(core, settings, await dealsOn(core, settings, found.offers));
  const survey = await surveyFact.read(core);
  return {
    offers: ranked.map(({ offer, dollarsPerJob, jobsPerHour, reason }, index) => ({
      id: offer.id,
      rank: index + 1,
      host_id: offer.hostId,
      gpu_name: offer.gpuName,
      gpu_count: offer.gpuCount,
      ram_gb: offer.ramGb,
      cpu_cores: offer.cpuCores,
      location: offer.location,
      reliability: offer.reliability,
      download_mbit_per_second: offer.downloadMbitPerSecond,
      download_dollars: offer.downloadDollarsPerGb * settings.worker_download_gb,
      dollars_per_hour: offer.dollarsPerHour,
      rental_type: offer.bid ? "bid" : "on_demand",
      jobs_per_hour: jobsPerHour,
      dollars_per_job: dollarsPerJob,
      reason,
    })),
    filter: settings.offer_filter,
    searched_at: iso(found.searchedAtMs),
    error: found.error,
    paused_until: iso(found.pausedUntilMs),
    removed: describeRemoved(found.removed),
    survey:
      survey?.filter === settings.offer_filter
        ? {
            at: new Date(survey.atMs).toISOString(),
            passed: survey.passed,
            removed: describeRemoved(survey.removed),
          }
        : null,
    worker_image_set: settings.worker_image !== null,
  };
}
