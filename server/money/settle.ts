import type { Context } from "@/server/context";
import { after, DAY_MS, msSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import type { Spend } from "@/server/db/types";
import { ProviderError } from "@/server/providers/types";
import { dollarsOf } from "./costs";

/** vast.ai does not say when a charge is final, so a rental is settled again for this long after it ends. */
const OPEN_MS = 3 * DAY_MS;

/** Until then, a charge is incomplete if it is zero, or less than most of the time that we saw it ready or stopped. */
const COMPLETE_AFTER_MS = DAY_MS;
const READY_SHARE = 0.9;

/** vast.ai rounds its charges to this. */
const PRECISION_DOLLARS = 0.001;

const TIME_CAUSES = ["working", "idle", "starting", "stopped"] as const;

function sum(rows: readonly Spend[], amountOf: (row: Spend) => number): number {
  return rows.reduce((total, row) => total + amountOf(row), 0);
}

/**
 * A rental's days in the books, changed to add up to what was charged. Downloads are the one estimate, so they take
 * the difference. If that is not enough, all of its time shrinks in proportion. A charge above the books is spread
 * over the days, so that weeks of traffic do not fall on one day's cap.
 */
export function settled(days: readonly Spend[], chargedDollars: number): Spend[] {
  const timeOf = (day: Spend): number => dollarsOf(day) - day.downloads;
  const timeDollars = sum(days, timeOf);
  const share = timeDollars > chargedDollars ? chargedDollars / timeDollars : 1;
  const surplus = Math.max(0, chargedDollars - sum(days, dollarsOf));
  let downloadsLeft = Math.max(0, chargedDollars - timeDollars);
  return days.map((day) => {
    const estimate = Math.min(day.downloads, downloadsLeft);
    downloadsLeft -= estimate;
    const weight = timeDollars > 0 ? timeOf(day) / timeDollars : 1 / days.length;
    return {
      ...day,
      ...Object.fromEntries(TIME_CAUSES.map((cause) => [cause, day[cause] * share])),
      downloads: estimate + surplus * weight,
    };
  });
}

/** Replaces our estimates with vast.ai's charges, for rentals that have ended. Adopted instances keep their estimates. */
export async function settleBooks(ctx: Context): Promise<void> {
  const now = ctx.clock.now();
  const ended = await ctx.db.instance.findMany({
    where: { state: "gone", managed: true, rentedBy: { not: null }, goneAt: { gt: after(now, -OPEN_MS) } },
    select: { id: true, vastId: true, rentedAt: true, dollarsSpent: true },
    orderBy: { rentedAt: "asc" },
  });
  if (!ended[0]) return;

  // The Costs page says why charges cannot be read, as when the key may not see them. The estimates then stay.
  const charges = await ctx.provider.charges(ended[0].rentedAt, now).catch((error: unknown) => {
    if (error instanceof ProviderError) return [];
    throw error;
  });
  const charged = new Map<number | null, number>();
  for (const { vastId, dollars } of charges) charged.set(vastId, (charged.get(vastId) ?? 0) + dollars);
  for (const { id, vastId, dollarsSpent } of ended) {
    const dollars = charged.get(vastId) ?? -1;
    if (dollars >= 0 && Math.abs(dollars - dollarsSpent) > PRECISION_DOLLARS)
      await withFleetLock(ctx, (tx) => settle(tx, id, dollars));
  }
}

async function settle(tx: Core, id: number, chargedDollars: number): Promise<void> {
  const { state, goneAt } = await tx.db.instance.findUniqueOrThrow({ where: { id } });
  const days = await tx.db.spend.findMany({ where: { instanceId: id }, orderBy: { day: "asc" } });
  if (state !== "gone" || !goneAt || days.length === 0) return;
  // A charge that is still growing must not make room under the day's cap.
  const seenDollars = sum(days, (day) => day.working + day.idle + day.stopped);
  const seemsComplete = chargedDollars > READY_SHARE * seenDollars;
  if (!seemsComplete && msSince(goneAt, tx.clock.now()) < COMPLETE_AFTER_MS) return;

  await tx.db.spend.deleteMany({ where: { instanceId: id } });
  await tx.db.spend.createMany({ data: settled(days, chargedDollars) });
  await tx.db.instance.update({ where: { id }, data: { dollarsSpent: chargedDollars } });
  tx.signals.changed();
}
