import type { Context } from "@/server/context";
import { counted, dollars } from "@/server/core/format";
import { type Offer, ProviderError } from "@/server/providers/types";
import type { Settings } from "@/server/settings/schema";
import type { Result } from "../readiness/check";

const OFFERS_SHOWN = 5;

export interface Market {
  result: Result;
  /** The cheapest offers that match. */
  offers: Offer[];
}

/** Searches with settings that are not stored yet, so the fleet's own search is left alone. */
export async function lookAtMarket({ provider }: Context, settings: Settings): Promise<Market> {
  const { offer_filter: filter, worker_disk_gb: diskGb } = settings;
  try {
    const found = await provider.search({ filter, diskGb, excludeHostIds: [] });
    const offers = found.offers
      .toSorted((a, b) => a.dollarsPerHour - b.dollarsPerHour)
      .slice(0, OFFERS_SHOWN);
    if (!offers[0]) {
      const fix = "Ask for less GPU memory, or loosen `offer_filter` afterwards.";
      return { offers, result: { status: "fail", message: `No offer matches \`${filter}\`.`, fix } };
    }
    const message = `The search finds ${counted(found.offers.length, "offer")}, from ${dollars(offers[0].dollarsPerHour)} an hour.`;
    return { offers, result: { status: "pass", message } };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return {
      offers: [],
      result: { status: "fail", message: error.message, fix: "See to the vast.ai key, and try again." },
    };
  }
}

/** Whether a job that finds no machine can start in time. */
export function judgeWait({ wait_target_minutes: wait, startup_minutes: startup }: Settings): Result {
  if (wait > startup) return { status: "pass", message: "A new machine should start within that wait." };
  return {
    status: "warn",
    message: `A new machine takes about ${startup} minutes to start, so a job that finds none waits longer.`,
    fix: "Set `min_instances` to keep a machine ready, which bills all day.",
  };
}

/** What a day's cap buys at the cheapest offer's price, before start-ups and idle time. */
export function judgeBudget(settings: Settings, { dollarsPerHour }: Offer): Result {
  const cap = settings.max_dollars_per_day ?? 0;
  const hours = cap / dollarsPerHour;
  const jobs = Math.floor(hours * settings.jobs_per_hour);
  const message = `At the cheapest price, ${dollars(cap)} buys ${hours.toFixed(1)} hours of a machine, or at most ${counted(jobs, "job")} a day.`;
  if (hours > settings.startup_minutes / 60 + 1 / settings.jobs_per_hour) return { status: "pass", message };
  return { status: "warn", message, fix: "Allow more: that does not cover one start-up and one job." };
}
