import type { Context } from "@/server/context";
import { after, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Trigger, TriggerKind } from "@/server/db/types";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import { AGENT_LEASE, LEASE_MS } from "./lease";

/** A steady stream of triggers postpones a run by no more than this many debounce periods. */
const MAX_DEBOUNCES = 3;

/** These triggers should be answered promptly, so they wait less than `debounce_seconds`. */
const MAX_QUIET_MS: Partial<Record<TriggerKind, number>> = {
  reset: 0,
  button: 2 * SECOND_MS,
  message: 2 * SECOND_MS,
  wake: 2 * SECOND_MS,
};

export interface Due {
  /** When the next run should start, whatever its reason. */
  at: Date;
  /** True when the regular, scheduled run is due. */
  scheduled: boolean;
}

/**
 * Returns when the next run is due, or null if the agent is off. A run in progress delays it until that run's
 * lease expires.
 */
export async function agentDueAt(ctx: Context): Promise<Date | null> {
  if (!ctx.llm) return null;
  const { at } = await readDue(ctx, await readSettings(ctx));
  const lease = await ctx.db.lease.findUnique({ where: { name: AGENT_LEASE } });
  const heldUntil = lease?.holder ? lease.expiresAt : at;
  // An expiry further off than a lease can last means that the clock was set back.
  return heldUntil > at && heldUntil <= after(ctx.clock.now(), 2 * LEASE_MS) ? heldUntil : at;
}

export async function readDue(
  core: Core,
  settings: Pick<Settings, "agent_interval_seconds" | "debounce_seconds">,
): Promise<Due> {
  const now = core.clock.now();
  const scheduleAt = await nextScheduledAt(core, settings);
  const waiting = await core.db.trigger.findMany({
    where: { runId: null, dueAt: { lte: new Date(Math.max(scheduleAt.getTime(), now.getTime())) } },
    select: { kind: true, dueAt: true, raisedAt: true },
    orderBy: { dueAt: "asc" },
    take: 500,
  });
  const triggeredAt = debouncedAt(waiting, settings.debounce_seconds * SECOND_MS, now);
  return {
    at: triggeredAt && triggeredAt < scheduleAt ? triggeredAt : scheduleAt,
    scheduled: scheduleAt <= now,
  };
}

/**
 * The schedule counts from the start of the last finished run of any kind, since every run sees the fleet.
 */
async function nextScheduledAt(
  core: Core,
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<Date> {
  const now = core.clock.now();
  const last = await core.db.agentRun.findFirst({
    where: { status: { notIn: ["running", "cancelled"] } },
    select: { startedAt: true },
    orderBy: { id: "desc" },
  });
  const from = last?.startedAt ?? core.installation.createdAt;
  const intervalMs = settings.agent_interval_seconds * SECOND_MS;
  const at = after(from, intervalMs);
  // A start well in the future means that the clock was set back.
  return from > after(now, intervalMs) ? now : at;
}

/** Returns when a burst of triggers has gone quiet or waited long enough. They must be sorted by `dueAt`. */
function debouncedAt(
  triggers: Pick<Trigger, "kind" | "dueAt" | "raisedAt">[],
  debounceMs: number,
  now: Date,
): Date | null {
  const firstMs = triggers[0]?.dueAt.getTime();
  if (firstMs === undefined) return null;
  const burst = triggers.filter(({ dueAt }) => dueAt.getTime() <= Math.max(firstMs, now.getTime()));
  const latestMs = Math.max(...burst.flatMap(({ dueAt, raisedAt }) => [dueAt.getTime(), raisedAt.getTime()]));
  const quietMs = Math.min(debounceMs, ...burst.map(({ kind }) => MAX_QUIET_MS[kind] ?? debounceMs));
  return new Date(Math.min(latestMs + quietMs, firstMs + MAX_DEBOUNCES * debounceMs));
}
