import { z } from "zod";
import type { Context } from "@/server/context";
import { after, DAY_MS, MINUTE_MS, msSince } from "@/server/core/clock";
import { describeError, Problem } from "@/server/core/errors";
import { poolOf } from "@/server/db/core";
import { recordedArrivals } from "@/server/demand/history";
import { demandOf } from "@/server/demand/pool-source";
import type { DemandSource } from "@/server/demand/types";
import { pastBids } from "@/server/market/bids";
import { hoursUntilOutbid, OVER_FLOOR, RENTAL_TYPES, type RentalType } from "@/server/planner/bids";
import type { Policy } from "@/server/planner/types";
import { toPolicy } from "@/server/pools/snapshot";
import { planFact } from "@/server/pools/stored-plan";
import { hasSeveralPools, poolChoice, poolInView } from "./scope";

/** The figures that the replay assumes for every machine. */
export interface TypicalMachine {
  jobsPerHour: number;
  startupMinutes: number;
  /** On demand. */
  dollarsPerHour: number;
  downloadDollars: number;
  /** The lowest bid, as a share of the price on demand. */
  floorShare: number;
  /** The mean time until a bid is outbid. */
  outbidHours: number;
}

export interface Replay {
  /** How many jobs arrive in each minute. */
  arrivals: number[];
  notice: boolean;
  machine: TypicalMachine;
  policy: Policy;
  rentalType: RentalType;
}

export interface ReplayOutcome {
  dollars: number;
  bill: Record<"working" | "idle" | "starting" | "downloads" | "duds" | "stopped", number>;
  jobs: number;
  jobsLeft: number;
  p95WaitMinutes: number;
  rentals: number;
  /** One run of the replay, divided into equal spans, with the highest values in each. */
  timeline: { minute: number; machines: number; waitMinutes: number }[];
}

/** Runs replays off the main thread. `cli/` provides the implementation. */
export type Simulator = (replays: Replay[], signal?: AbortSignal) => Promise<ReplayOutcome[]>;

export const questionSchema = poolChoice.extend({
  source: z.enum(["recorded", "queue_history"]).default("recorded"),
  days: z.number().int().min(1).max(35).default(14),
  notice: z.boolean().default(false),
  changes: z
    .object({
      wait_target_minutes: z.number().positive().max(10_080),
      min_instances: z.number().int().min(0).max(1_000),
      max_instances: z.number().int().min(1).max(1_000),
      max_dollars_per_hour: z.number().positive(),
      max_idle_minutes: z.number().min(0),
      rental_type: z.enum(RENTAL_TYPES),
      outbid_hours: z.number().min(0.01).max(10_000),
      demand_percent: z.number().positive().max(10_000),
    })
    .partial()
    .default({}),
});

type Question = z.infer<typeof questionSchema>;

/** These are assumed until something has been rented. The share is the median of recorded offers. */
const ASSUMED = { dollarsPerHour: 0.5, downloadDollars: 0.5, floorShare: 0.77 };
const RECENT_RENTALS = 100;

/** Returns the current settings and a typical machine, from which a replay starts. */
export async function whatIfBasis(ctx: Context): Promise<Pick<Replay, "policy" | "rentalType" | "machine">> {
  const { settings } = await poolInView(ctx);
  const policy = toPolicy(settings);
  const { jobsPerHour, startupMinutes } = (await planFact.read(ctx))?.estimates ?? policy;
  const [mean] = await ctx.db.$queryRaw<Record<keyof typeof ASSUMED, number | null>[]>`
    SELECT avg(coalesce("onDemandDollarsPerHour", "dollarsPerHour")) AS "dollarsPerHour",
      avg("downloadDollars") AS "downloadDollars",
      avg("dollarsPerHour" / "onDemandDollarsPerHour") / ${OVER_FLOOR}::float8 AS "floorShare"
    FROM (SELECT * FROM "Instance" WHERE pool = ${poolOf(ctx)} AND managed AND "firstReadyAt" IS NOT NULL
          ORDER BY id DESC LIMIT ${RECENT_RENTALS}) AS recent`;
  const machine = {
    jobsPerHour,
    startupMinutes,
    dollarsPerHour: mean?.dollarsPerHour ?? ASSUMED.dollarsPerHour,
    downloadDollars: mean?.downloadDollars ?? ASSUMED.downloadDollars,
    floorShare: mean?.floorShare ?? ASSUMED.floorShare,
    outbidHours: hoursUntilOutbid(await pastBids(ctx)),
  };
  return { policy, rentalType: settings.rental_type, machine };
}

export interface WhatIf {
  from: string;
  minutes: number;
  scenarios: {
    name: "current" | "changed";
    wait_target_minutes: number;
    dollars: number;
    dollars_by_cause: ReplayOutcome["bill"];
    jobs: number;
    /** Jobs that the settings never let start. While there are any, the wait is only a lower bound. */
    jobs_left: number;
    p95_wait_minutes: number;
    rentals: number;
    timeline: { at: string; machines: number; wait_minutes: number }[];
  }[];
}

/** Replays past demand under the current settings and under the changed ones. Null if there was no demand. */
export async function whatIf(
  ctx: Context,
  question: Question,
  simulate: (replays: Replay[]) => Promise<ReplayOutcome[]>,
): Promise<WhatIf | null> {
  const basis = await whatIfBasis(ctx);
  checkLimits(basis.policy, question);
  const demand = await pastDemand(ctx, question);
  if (!demand) return null;
  const current = { ...basis, arrivals: demand.arrivals, notice: question.notice };
  const replays = [
    current,
    ...(Object.keys(question.changes).length > 0 ? [changed(current, question)] : []),
  ];
  const outcomes = await simulate(replays);
  return {
    from: demand.from.toISOString(),
    minutes: demand.arrivals.length,
    scenarios: outcomes.map((outcome, index) => ({
      name: index === 0 ? "current" : "changed",
      wait_target_minutes: (replays[index] ?? current).policy.waitTargetMinutes,
      dollars: outcome.dollars,
      dollars_by_cause: outcome.bill,
      jobs: outcome.jobs,
      jobs_left: outcome.jobsLeft,
      p95_wait_minutes: outcome.p95WaitMinutes,
      rentals: outcome.rentals,
      timeline: outcome.timeline.map(({ minute, machines, waitMinutes }) => ({
        at: after(demand.from, minute * MINUTE_MS).toISOString(),
        machines,
        wait_minutes: waitMinutes,
      })),
    })),
  };
}

function checkLimits(policy: Policy, { changes }: Question): void {
  if (changes.min_instances === undefined && changes.max_instances === undefined) return;
  const { min_instances: fewest = policy.minInstances, max_instances: most = policy.maxInstances } = changes;
  if (fewest <= most) return;
  throw new Problem(
    400,
    "invalid_input",
    `The minimum of ${fewest} machines is above the maximum of ${most}.`,
  );
}

function changed(replay: Replay, { changes }: Question): Replay {
  const { policy, machine } = replay;
  return {
    ...replay,
    rentalType: changes.rental_type ?? replay.rentalType,
    machine: { ...machine, outbidHours: changes.outbid_hours ?? machine.outbidHours },
    arrivals: replay.arrivals.map((jobs) => (jobs * (changes.demand_percent ?? 100)) / 100),
    policy: {
      ...policy,
      waitTargetMinutes: changes.wait_target_minutes ?? policy.waitTargetMinutes,
      minInstances: changes.min_instances ?? policy.minInstances,
      maxInstances: changes.max_instances ?? policy.maxInstances,
      maxDollarsPerHour: changes.max_dollars_per_hour ?? policy.maxDollarsPerHour,
      maxIdleMinutes: changes.max_idle_minutes ?? policy.maxIdleMinutes,
    },
  };
}

/** Returns the jobs that arrived in each minute, from the period's first arrival until now. */
async function pastDemand(
  ctx: Context,
  question: Question,
): Promise<{ from: Date; arrivals: number[] } | null> {
  const now = ctx.clock.now();
  const since = after(now, -question.days * DAY_MS);
  const found = await (question.source === "recorded"
    ? recordedArrivals(ctx, since)
    : queueHistory(ctx, since, now));
  const rows = found.filter(({ at }) => at >= since && at <= now);
  if (rows.length === 0) return null;
  const from = new Date(rows.reduce((firstMs, { at }) => Math.min(firstMs, at.getTime()), now.getTime()));
  const minuteOf = (time: Date): number => Math.floor(msSince(from, time) / MINUTE_MS);
  const arrivals = new Array<number>(minuteOf(now) + 1).fill(0);
  for (const { at, jobs } of rows) arrivals[minuteOf(at)] = (arrivals[minuteOf(at)] ?? 0) + jobs;
  return { from, arrivals };
}

/** A source's own history is not divided by job type, so it cannot speak for one pool among several. */
export async function sourceWithHistory(ctx: Context): Promise<DemandSource | null> {
  const source = demandOf(ctx);
  return source?.pastArrivals && !(await hasSeveralPools(ctx)) ? source : null;
}

async function queueHistory(ctx: Context, from: Date, to: Date): Promise<{ at: Date; jobs: number }[]> {
  const source = await sourceWithHistory(ctx);
  if (!source?.pastArrivals) {
    throw new Problem(
      400,
      "no_queue_history",
      "This queue keeps no history of its own, or shares it among pools. Use the recorded demand.",
    );
  }
  return source.pastArrivals(from, to).catch((error: unknown) => {
    throw new Problem(
      502,
      "demand_unreadable",
      `Could not read the queue's history: ${describeError(error)}`,
    );
  });
}
