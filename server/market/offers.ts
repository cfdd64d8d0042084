import { z } from "zod";
import type { Context } from "@/server/context";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, utcDay } from "@/server/core/clock";
import { type Core, inPool, poolOf } from "@/server/db/core";
import { definePoolFact } from "@/server/db/facts";
import { NOT_GONE } from "@/server/db/instance-state";
import { dialect } from "@/server/providers/dialect";
import { type Offer, offerSchema, ProviderError, REMOVED } from "@/server/providers/types";
import { ownPool, readPools } from "@/server/settings/pools";
import type { Settings } from "@/server/settings/schema";
import { activeBans } from "./bans";
import { removedSchema } from "./removed";

export type SearchSettings = Pick<Settings, "offer_filter" | "worker_disk_gb" | "rental_type">;

const searchSchema = z.object({
  /** The filter and disk that were asked for. */
  query: z.string(),
  searchedAtMs: z.number().nullable(),
  offers: z.array(offerSchema),
  removed: removedSchema,
  /** The hosts that were left out for their bans. */
  banned: z.array(z.number()).optional(),
  /** Why the latest search failed; null when it did not. */
  error: z.string().nullable(),
  /** No search is made before this time: the quota has run out, or the last one failed. */
  pausedUntilMs: z.number().nullable(),
  /** vast.ai asked for that pause, so it holds for every pool. */
  throttled: z.boolean().optional(),
  /** The rows that the pool fetched on one UTC day, toward vast.ai's quota. */
  used: z.object({ day: z.string(), rows: z.number() }),
});

export type Search = z.infer<typeof searchSchema>;

export const searchFact = definePoolFact("search", searchSchema, {
  query: "",
  searchedAtMs: null,
  offers: [],
  removed: {},
  error: null,
  pausedUntilMs: null,
  used: { day: "", rows: 0 },
});

export interface FoundOffers extends Pick<Search, "searchedAtMs" | "error" | "pausedUntilMs"> {
  /** Unranked. None is on a banned host, or on a host where we have an instance. */
  offers: Offer[];
  /** How many offers each clause of the filter removed, and how many were on such hosts. */
  removed: Record<string, number>;
}

const FRESH_MS = 10 * MINUTE_MS;
const MIN_GAP_MS = 10 * SECOND_MS;
const RETRY_MS = 20 * SECOND_MS;

/** While searches fail, old offers are better than none: the worst outcome is a refused create. */
const USABLE_MS = HOUR_MS;

/** Of the account's daily quota of offers, 15% can be used at once, 65% accrues over the day, and the rest is left for people. */
const ROW_BUDGET = { burst: 0.15 * dialect.limits.offersPerDay, daily: 0.65 * dialect.limits.offersPerDay };

function queryOf(settings: SearchSettings): string {
  const order = settings.rental_type === "on_demand" ? "" : "; by floor";
  return `${settings.worker_disk_gb} GB; ${settings.offer_filter}${order}`;
}

/** The hosts that are banned, and those where we already have an instance: one each spreads the risk. */
async function excludedHosts(core: Core): Promise<Set<number>> {
  const rented = await core.db.instance.findMany({
    where: { managed: true, state: NOT_GONE },
    select: { hostId: true },
    orderBy: { id: "asc" },
  });
  return new Set([...(await activeBans(core)), ...rented].flatMap(({ hostId }) => hostId ?? []));
}

function usable(search: Search, excluded: Set<number>, settings: SearchSettings, nowMs: number): FoundOffers {
  const { searchedAtMs, error, pausedUntilMs } = search;
  const current = search.query === queryOf(settings) && nowMs - (searchedAtMs ?? 0) < USABLE_MS;
  if (!current) return { offers: [], removed: {}, searchedAtMs, error, pausedUntilMs };

  const offers = search.offers.filter(({ hostId }) => !excluded.has(hostId));
  const count = (search.removed[REMOVED.excluded] ?? 0) + search.offers.length - offers.length;
  const removed = { ...search.removed, ...(count > 0 && { [REMOVED.excluded]: count }) };
  return { offers, removed, searchedAtMs, error, pausedUntilMs };
}

function rowsUsedToday(search: Search, now: Date): number {
  return search.used.day === utcDay(now) ? search.used.rows : 0;
}

/** All pools draw on one quota. Once half of it is used, a pool that has had its even share waits for the others. */
function maySearch(own: Search, all: readonly Search[], now: Date): boolean {
  const isPaused = ({ pausedUntilMs }: Search): boolean => {
    const pauseMs = (pausedUntilMs ?? 0) - now.getTime();
    return pauseMs > 0 && pauseMs <= DAY_MS;
  };
  if (isPaused(own) || all.some((search) => search.throttled && isPaused(search))) return false;
  const allowance = ROW_BUDGET.burst + (ROW_BUDGET.daily * (now.getTime() % DAY_MS)) / DAY_MS;
  const used = all.reduce((sum, search) => sum + rowsUsedToday(search, now), 0);
  return used < allowance && (used < allowance / 2 || rowsUsedToday(own, now) < allowance / all.length);
}

/** The pool's own search, with the offers of another pool's if that asked the same and is newer. */
function newest(own: Search, all: readonly Search[], settings: SearchSettings): Search {
  const [best] = [own, ...all]
    .filter(({ query }) => query === queryOf(settings))
    .sort((a, b) => (b.searchedAtMs ?? 0) - (a.searchedAtMs ?? 0));
  if (!best || best === own) return own;
  const { query, searchedAtMs, offers, removed, banned } = best;
  return { ...own, query, searchedAtMs, offers, removed, banned, error: null };
}

async function searchAgain(
  ctx: Context,
  last: Search,
  settings: SearchSettings,
  excluded: Set<number>,
): Promise<Search> {
  const excludeHostIds = [...excluded];
  const banned = (await activeBans(ctx)).map(({ hostId }) => hostId);
  try {
    const found = await ctx.provider.search({
      filter: settings.offer_filter,
      diskGb: settings.worker_disk_gb,
      excludeHostIds,
      byFloor: settings.rental_type !== "on_demand",
    });
    const now = ctx.clock.now();
    const rows = Object.values(found.removed).reduce((sum, count) => sum + count, found.offers.length);
    const used = { day: utcDay(now), rows: rowsUsedToday(last, now) + rows };
    return {
      ...found,
      banned,
      query: queryOf(settings),
      searchedAtMs: now.getTime(),
      error: null,
      pausedUntilMs: null,
      used,
    };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const pauseMs = Math.min(DAY_MS, Math.max(RETRY_MS, error.retryAfterMs ?? 0));
    const pausedUntilMs = ctx.clock.now().getTime() + pauseMs;
    return { ...last, error: error.message, pausedUntilMs, throttled: error.retryAfterMs !== null };
  }
}

/** The latest search's offers for the core's pool. Never calls vast.ai. */
export async function cachedOffers(core: Core, settings: SearchSettings): Promise<FoundOffers> {
  const pool = { name: poolOf(core), settings };
  return (await readMarket(core, [pool]))(pool);
}

type Searcher = { name: string; settings: SearchSettings };

/** Like `cachedOffers`, for many pools in the same few queries. */
export async function readMarket(
  core: Core,
  pools: readonly Searcher[],
): Promise<(pool: Searcher) => FoundOffers> {
  const searchOf = await searchFact.readAll(core, pools);
  const excluded = await excludedHosts(core);
  return ({ name, settings }) => usable(searchOf(name), excluded, settings, core.clock.now().getTime());
}

/** Brings a host whose ban was lifted back into each search that left it out. */
export async function findOffersOf(ctx: Context, hostId: number): Promise<void> {
  const pools = await readPools(ctx);
  const searchOf = await searchFact.readAll(ctx, pools);
  for (const { name } of pools)
    if (searchOf(name).banned?.includes(hostId)) await findOffers(inPool(ctx, name));
}

/**
 * Searches only on need: when the latest search is old, was for another filter, left out a host whose ban has ended,
 * or has fewer than `atLeast` left.
 */
export async function findOffers(
  ctx: Context,
  { atLeast = 1 }: { atLeast?: number } = {},
): Promise<FoundOffers> {
  const pools = await readPools(ctx);
  const { name, settings } = ownPool(ctx, pools);
  const searchOf = await searchFact.readAll(ctx, pools);
  const all = pools.map((pool) => searchOf(pool.name));
  const last = newest(searchOf(name), all, settings);
  const excluded = await excludedHosts(ctx);
  const now = ctx.clock.now();
  const cached = usable(last, excluded, settings, now.getTime());

  const ageMs = Math.abs(now.getTime() - (last.searchedAtMs ?? 0));
  const hosts = new Set(cached.offers.map((offer) => offer.hostId)).size;
  const isOutdated = last.query !== queryOf(settings) || last.banned?.some((hostId) => !excluded.has(hostId));
  const needed = isOutdated || ageMs >= (hosts < atLeast ? MIN_GAP_MS : FRESH_MS);
  const search =
    needed && maySearch(last, all, now) ? await searchAgain(ctx, last, settings, excluded) : last;
  if (search === searchOf(name)) return cached;

  await searchFact.write(ctx, search);
  ctx.signals.changed();
  return usable(search, excluded, settings, ctx.clock.now().getTime());
}
