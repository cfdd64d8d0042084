import { z } from "zod";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { type Core, inPool, poolOf } from "@/server/db/core";
import { definePoolFact, withOldName } from "@/server/db/facts";
import { type Pool, readPools } from "@/server/settings/pools";
import type { Settings } from "@/server/settings/schema";
import { arrivalsBetween, carriedSchema, firstArrivals } from "./arrivals";
import { frozenError, repeats, standsStill } from "./frozen";
import { demandOf, type Sources, shareOf } from "./pool-source";
import { SET_A_SOURCE } from "./source";
import { type DemandReading, type DemandSettings, demandReadingSchema, type SourceShare } from "./types";

type QueueContext = Core & Sources;

export interface DemandStatus {
  /** The last good reading. */
  reading: DemandReading | null;
  observedAt: Date | null;
  /** The latest attempt failed, or is too old to act on. */
  stale: boolean;
  error: string | null;
  failingSince: Date | null;
  /** The source has repeated a reply that should have changed, so no machine is judged failed on it. */
  doubted: boolean;
  /** By when workers that crashed in the queue's latest outage have had time to come back. */
  workersBackAtMs?: number;
  /** Jobs that joined the queue since the reading before. Only a status fresh from `pollDemand` has it. */
  arrivals?: number;
}

/** The pause before a crashed worker's next try grows with the outage, and the worker then has to load. */
const MAX_COMEBACK_MS = 5 * MINUTE_MS;

const storedSchema = z.object({
  good: z
    .object({
      reading: withOldName("proofshareEnabled", "followsCapacity", demandReadingSchema),
      atMs: z.number(),
      ...carriedSchema.shape,
      stillSinceMs: z.number().optional(),
      workersBackAtMs: z.number().optional(),
    })
    .nullable(),
  failure: z.object({ message: z.string(), sinceMs: z.number() }).nullable(),
});

type Stored = z.infer<typeof storedSchema>;

const demandFact = definePoolFact("demand", storedSchema, { good: null, failure: null });

/** The status of a pool whose queue has never been read. */
export const UNREAD: DemandStatus = toStatus({ good: null, failure: null });

/** Reads the source for the context's pool, and stores the result. */
export async function pollDemand(ctx: QueueContext): Promise<DemandStatus> {
  return (await pollPools(ctx, await readPools(ctx))).get(poolOf(ctx)) ?? UNREAD;
}

/**
 * Reads every pool's queue at once, and stores the results. A source's failure is a stale status, never an exception.
 * `narrow` takes out of a reading what is not the pool's own.
 */
export async function pollPools(
  ctx: QueueContext,
  pools: readonly Pool[],
  narrow: (pool: string, reading: DemandReading) => DemandReading = (_, reading) => reading,
): Promise<Map<string, DemandStatus>> {
  const now = ctx.clock.now();
  const round = {};
  const replies = await Promise.all(
    pools.map(async (pool) => {
      const reply = await readSource(
        inPool(ctx, pool.name),
        now,
        pool.settings,
        shareOf(ctx, pool, pools, round),
      );
      return { pool, reply: typeof reply === "string" ? reply : narrow(pool.name, reply) };
    }),
  );
  const lastOf = await demandFact.readAll(ctx, pools);
  // A pool with no waiting job cannot tell that its source is frozen, but another that shares the source can.
  const stillSources = replies.flatMap(({ pool: { name }, reply }) => {
    const { good } = lastOf(name);
    return good && typeof reply !== "string" && standsStill(good.reading, reply)
      ? demandOf(inPool(ctx, name))
      : [];
  });
  const polls = replies.map(({ pool: { name, settings }, reply }) => {
    const core = inPool(ctx, name);
    return {
      name,
      ...takeIn(core, lastOf(name), reply, stillSources.includes(demandOf(core)), settings, now),
    };
  });
  await demandFact.writeAll(
    ctx,
    polls.map(({ name, stored }) => [name, stored]),
  );
  ctx.signals.changed();
  return new Map(polls.map(({ name, stored, ...rest }) => [name, { ...toStatus(stored), ...rest }]));
}

function takeIn(
  { log, pool }: Core,
  { good, failure }: Stored,
  reply: DemandReading | string,
  sourceStandsStill: boolean,
  settings: Settings,
  now: Date,
): { stored: Stored; arrivals?: number } {
  const isRepeat =
    sourceStandsStill && good !== null && typeof reply !== "string" && repeats(good.reading, reply);
  const stillSinceMs = isRepeat ? Math.min(good.stillSinceMs ?? good.atMs, now.getTime()) : undefined;
  const result = (isRepeat && frozenError(reply, new Date(stillSinceMs ?? 0), settings, now)) || reply;

  if (typeof result === "string") {
    if (result !== failure?.message) log.warn({ pool, error: result }, "demand could not be read");
    const kept = isRepeat ? { ...good, stillSinceMs } : good;
    const stored = { good: kept, failure: { message: result, sinceMs: failure?.sinceMs ?? now.getTime() } };
    return { stored };
  }

  const { jobs, ...carried } = good
    ? arrivalsBetween(good.reading, result, now.getTime() - good.atMs, good)
    : firstArrivals(result);
  const atMs = now.getTime();
  const workersBackAtMs = failure
    ? atMs + Math.min(2 * (atMs - failure.sinceMs), MAX_COMEBACK_MS)
    : good?.workersBackAtMs;
  const stored = {
    good: { reading: result, atMs, ...carried, stillSinceMs, workersBackAtMs },
    failure: null,
  };
  return { stored, arrivals: jobs };
}

/** The stored status. A good reading goes stale too when no tick has renewed it. */
export async function readDemand(
  core: Core,
  settings: Pick<Settings, "tick_seconds">,
): Promise<DemandStatus> {
  const status = toStatus(await demandFact.read(core));
  if (status.stale || !status.observedAt) return status;

  const maxAgeMs = Math.max(3 * settings.tick_seconds * SECOND_MS, MINUTE_MS);
  // A reading from the future means that the clock was set back, and its true age is unknown.
  if (Math.abs(core.clock.now().getTime() - status.observedAt.getTime()) <= maxAgeMs) return status;
  return {
    ...status,
    stale: true,
    error: "Demand has not been read lately.",
    failingSince: status.observedAt,
  };
}

/** A reading, or why there is none. */
async function readSource(
  ctx: QueueContext,
  now: Date,
  settings: DemandSettings,
  share: SourceShare,
): Promise<DemandReading | string> {
  const source = demandOf(ctx);
  if (!source) return `No demand source is set. ${SET_A_SOURCE}`;
  try {
    return await source.read(now, settings, share);
  } catch (error) {
    return ctx.secrets.clean(describeError(error), 500);
  }
}

function toStatus({ good, failure }: Stored): DemandStatus {
  return {
    reading: good?.reading ?? null,
    observedAt: good && new Date(good.atMs),
    stale: failure !== null || good === null,
    error: failure?.message ?? null,
    doubted: good?.stillSinceMs !== undefined,
    workersBackAtMs: good?.workersBackAtMs,
    failingSince: failure && new Date(failure.sinceMs),
  };
}
