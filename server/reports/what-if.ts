import { z } from "zod";
import type { Context } from "@/server/context";
import { after, DAY_MS, MINUTE_MS, msSince } from "@/server/core/clock";
import { describeError, Problem } from "@/server/core/errors";
import { poolOf } from "@/server/db/core";
import { recordedArrivals } from "@/server/demand/history";
import type { Policy } from "@/server/planner/types";
import { toPolicy } from "@/server/pools/snapshot";
import { planFact } from "@/server/pools/stored-plan";
import { poolChoice, poolInView } from "./scope";

/** The figures that the replay assumes for every machine. */
export interface TypicalMachine {
  jobsPerHour: number;
  startupMinutes: number;
  dollarsPerHour: number;
  downloadDollars: number;
}

export interface Replay {
  /** How many jobs arrive in each minute. */
  arrivals: number[];
  notice: boolean;
  machine: TypicalMachine;
  policy: Policy;
}

export interface ReplayOutcome {
  dollars: number;
  bill: Record<"working" | "idle" | "starting" | "downloads" | "duds" | "stopped", number>;
  jobs: number;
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
      demand_percent: z.number().positive().max(10_000),
    })
    .partial()
    .default({}),
});

type Question = z.infer<typeof questionSchema>;

/** These prices are assumed until something has been rented. */
const ASSUMED = { dollarsPerHour: 0.5, downloadDollars: 0.5 };
const RECENT_RENTALS = 100;

/** Returns the current policy and a typical machine, from which a replay starts. */
export async function whatIfBasis(ctx: Context): Promise<{ policy: Policy; machine: TypicalMachine }> {
  const policy = toPolicy((await poolInView(ctx)).settings);
  const { jobsPerHour, startupMinutes } = (await planFact.read(ctx))?.estimates ?? policy;
  const { _avg: mean } = await ctx.db.instance.aggregate({
    where: { pool: poolOf(ctx), managed: true, firstReadyAt: { not: null } },
    orderBy: { id: "desc" },
    take: RECENT_RENTALS,
    _avg: { dollarsPerHour: true, downloadDollars: true },
  });
  const dollarsPerHour = mean.dollarsPerHour ?? ASSUMED.dollarsPerHour;
  const downloadDollars = mean.downloadDollars ?? ASSUMED.downloadDollars;
  return { policy, machine: { jobsPerHour, startupMinutes, dollarsPerHour, downloadDollars } };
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
  const demand = await pastDemand(ctx, question);
  if (!demand) return null;
  const current = { ...(await whatIfBasis(ctx)), arrivals: demand.arrivals, notice: question.notice };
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

function changed(replay: Replay, { changes }: Question): Replay {
  const { policy } = replay;
  return {
    ...replay,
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

async function queueHistory(ctx: Context, from: Date, to: Date): Promise<{ at: Date; jobs: number }[]> {
  if (!ctx.demand?.pastArrivals) {
    throw new Problem(
      400,
      "no_queue_history",
      "This queue keeps no history of its own. Use the recorded demand.",
    );
  }
  return ctx.demand.pastArrivals(from, to).catch((error: unknown) => {
    throw new Problem(
      502,
      "demand_unreadable",
      `Could not read the queue's history: ${describeError(error)}`,
    );
  });
}
