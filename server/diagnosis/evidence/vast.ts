import type { Context } from "@/server/context";
import { within } from "@/server/core/abort";
import { msSince, SECOND_MS } from "@/server/core/clock";
import { lastLines } from "@/server/core/text";
import { NOT_GONE } from "@/server/db/instance-state";
import { cleanLog, type Log } from "@/server/instances/logs";
import { dialect } from "@/server/providers/dialect";
import type { Provider, ProviderInstance } from "@/server/providers/types";

const ROW_TIMEOUT_MS = 15 * SECOND_MS;
const LOGS_TIMEOUT_MS = 10 * SECOND_MS;
const MAX_LOG_CHARACTERS = 100_000;
const MAX_LISTING_AGE_MS = 30 * SECOND_MS;

interface Listing {
  startedAt: Date;
  /** The listing is recent enough for diagnoses up to this id, which were requested before it began. */
  lastDiagnosisId: number;
  /** While true, later diagnoses share this listing, since more listings would delay reconcile's own. */
  underWay: boolean;
  rows: Promise<ProviderInstance[]>;
}

// These two caches only save calls, so losing them in a restart does no harm.
const listings = new WeakMap<Provider, Listing>();
const logsAwaited = new WeakMap<Provider, number>();

/** What vast.ai says of the instance now. Diagnoses that run together share one listing, where that is quicker. */
export async function lookUp(
  ctx: Context,
  vastId: number,
  diagnosisId: number,
): Promise<ProviderInstance | null> {
  const listing = await sharedListing(ctx, diagnosisId);
  if (!listing) return show(ctx, vastId);
  const rows = await within(ROW_TIMEOUT_MS, ctx.shutdown, listing.rows);
  return rows.find((row) => row.id === vastId) ?? null;
}

export function show(ctx: Context, vastId: number): Promise<ProviderInstance | null> {
  return within(ROW_TIMEOUT_MS, ctx.shutdown, ctx.provider.show(vastId));
}

async function sharedListing(ctx: Context, diagnosisId: number): Promise<Listing | null> {
  const pending = await ctx.db.diagnosis.aggregate({
    where: { finishedAt: null },
    _count: true,
    _max: { id: true },
  });
  const instances = await ctx.db.instance.count({ where: { state: NOT_GONE } });

  const now = ctx.clock.now();
  const known = listings.get(ctx.provider);
  if (known && (known.underWay || diagnosisId <= known.lastDiagnosisId)) {
    if (Math.abs(msSince(known.startedAt, now)) < MAX_LISTING_AGE_MS) return known;
  }
  if ((pending._count - 1) * dialect.limits.listedPerShow < instances) return null;
  const listing: Listing = {
    startedAt: now,
    lastDiagnosisId: pending._max.id ?? diagnosisId,
    underWay: true,
    rows: ctx.provider.list().finally(() => {
      listing.underWay = false;
    }),
  };
  listings.set(ctx.provider, listing);
  return listing;
}

/** Whether a log that is asked for now can arrive in time. */
export function mayAskForLog(ctx: Context): boolean {
  return (logsAwaited.get(ctx.provider) ?? 0) < dialect.limits.logsAtOnce;
}

/** The container's own output, or nothing when vast.ai does not give it in time. */
export async function containerLog(
  ctx: Context,
  vastId: number,
  timeoutMs = LOGS_TIMEOUT_MS,
): Promise<Log[]> {
  const count = (change: number): void => {
    logsAwaited.set(ctx.provider, (logsAwaited.get(ctx.provider) ?? 0) + change);
  };
  try {
    const asking = ctx.provider.logs(vastId).finally(() => count(-1));
    count(1);
    const raw = await within(timeoutMs, ctx.shutdown, asking);
    const text = lastLines(cleanLog(ctx, raw), MAX_LOG_CHARACTERS);
    return text ? [{ source: "container", pieces: [{ text, writtenAtMs: ctx.clock.now().getTime() }] }] : [];
  } catch (error) {
    ctx.log.debug({ vastId, err: error }, "vast.ai gave no logs");
    return [];
  }
}
