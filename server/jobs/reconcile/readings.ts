import type { Context } from "@/server/context";
import { MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { type DemandStatus, pollPools } from "@/server/demand/status";
import type { DemandReading } from "@/server/demand/types";
import type { Listing } from "@/server/instances/apply-listing";
import { listingFact } from "@/server/instances/listing-status";
import { matchWorkers } from "@/server/instances/matching";
import { type Credit, creditFact, isOutOfCredit } from "@/server/money/credit";
import { isHalted } from "@/server/providers/status";
import { ProviderError, type ProviderInstance } from "@/server/providers/types";
import type { Pools } from "@/server/settings/pools";

/** The most instances to look up by id in one tick. Each lookup takes two seconds of vast.ai's rate limit. */
const MAX_LOOKUPS = 3;

const CREDIT_EVERY_MS = 5 * MINUTE_MS;
const REREAD_DEMAND_AFTER_MS = 15 * SECOND_MS;

/** What one tick learns from outside. */
export interface Readings {
  /** How many ticks had been stored when these readings began. */
  sequence: number;
  /** By pool. */
  demand: Map<string, DemandStatus>;
  /** A good listing, or why there is none. */
  listing: Listing | ProviderError;
  credit: Credit;
}

export async function takeReadings(
  ctx: Context,
  pools: Pools,
  known: readonly Instance[],
): Promise<Readings> {
  const { sequence } = await listingFact.read(ctx);
  const startedAt = ctx.clock.now();
  const poll = (): Promise<Readings["demand"]> =>
    pollPools(ctx, pools, (pool, reading) =>
      withoutWorkersOf(
        ours(known).filter((each) => each.pool !== pool),
        reading,
      ),
    );
  const [first, listing] = await Promise.all([poll(), readListing(ctx, known)]);
  const credit = await readCredit(ctx, known, listing);

  // Read the demand again if the listing took so long that the first reading is too old to act on.
  const allFailed = [...first.values()].every(({ stale }) => stale);
  if (allFailed || msSince(startedAt, ctx.clock.now()) < REREAD_DEMAND_AFTER_MS) {
    return { sequence, demand: first, listing, credit };
  }
  const demand = await poll();
  for (const [pool, status] of demand)
    status.arrivals = (first.get(pool)?.arrivals ?? 0) + (status.arrivals ?? 0);
  return { sequence, demand, listing, credit };
}

/** A source that pools share lists the machines of them all, and one pool's machines do none of another's work. */
function withoutWorkersOf(others: readonly Instance[], reading: DemandReading): DemandReading {
  if (!reading.workers || others.length === 0) return reading;
  return { ...reading, workers: matchWorkers(others, reading.workers).others };
}

async function orProviderError<T>(call: Promise<T>): Promise<T | ProviderError> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ProviderError) return error;
    throw error;
  }
}

/** Reads the instance list. A known machine that is missing counts as gone only once a lookup by id confirms it. */
async function readListing(ctx: Context, known: readonly Instance[]): Promise<Listing | ProviderError> {
  const startedAt = ctx.clock.now();
  const rows = await orProviderError(ctx.provider.list());
  if (rows instanceof ProviderError) return rows;

  const listed = new Set(rows.map((row) => row.id));
  const omittedAgain = ours(known)
    .filter(
      (each) => each.missingSince !== null && each.state !== "unconfirmed" && each.state !== "destroying",
    )
    .flatMap(({ vastId }) => (vastId === null || listed.has(vastId) ? [] : vastId));
  const confirmedGone = new Set<number>();
  for (const vastId of omittedAgain.slice(0, MAX_LOOKUPS)) {
    const row = await orProviderError(ctx.provider.show(vastId));
    if (row instanceof ProviderError) break;
    if (row) rows.push(row);
    else confirmedGone.add(vastId);
  }
  return { startedAt, rows, confirmedGone };
}

/** Reads the credit every few minutes, and at once when a machine stops by itself, as all do when it runs out. */
async function readCredit(
  ctx: Context,
  known: readonly Instance[],
  listing: Listing | ProviderError,
): Promise<Credit> {
  const last = await creditFact.read(ctx);
  if (listing instanceof ProviderError) return last;
  const notStoppedByUs = new Set(ours(known).flatMap((each) => (each.stoppedByUs ? [] : each.vastId)));
  const isSurprise = (row: ProviderInstance): boolean => notStoppedByUs.has(row.id) && isHalted(row);
  const ageMs = Math.abs(ctx.clock.now().getTime() - (last.checkedAtMs ?? 0));
  if (ageMs < CREDIT_EVERY_MS && !listing.rows.some(isSurprise)) return last;

  const answer = await orProviderError(ctx.provider.creditDollars());
  const dollars = answer instanceof ProviderError ? last.dollars : answer;
  const checkedAtMs = ctx.clock.now().getTime();
  const credit = { dollars, checkedAtMs, outAtMs: isOutOfCredit({ dollars }) ? checkedAtMs : last.outAtMs };
  await creditFact.write(ctx, credit);
  return credit;
}
