import { capacityFact } from "@/server/actions/capacity";
import { OPEN } from "@/server/actions/ledger";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { type Core, inPool } from "@/server/db/core";
import { type Instance, Prisma } from "@/server/db/types";
import { rentPauseFact } from "@/server/health/brakes";
import type { Pool } from "@/server/settings/pools";

/** Replicas' clocks may differ by this much. */
const MAX_SKEW_MS = MINUTE_MS;

/** How long a tick may take, when vast.ai is slow. */
const LONG_TICK_SECONDS = 30;

type TimeColumn = {
  [Key in keyof Instance]: Instance[Key] extends Date | null ? Key : never;
}[keyof Instance];

/** The type makes a new time column a compile error until it is listed. `contractEndsAt` uses vast.ai's clock. */
const INSTANCE_TIMES: Record<Exclude<TimeColumn, "contractEndsAt">, true> = {
  stateSince: true,
  rentedAt: true,
  createSentAt: true,
  listedAt: true,
  missingSince: true,
  vastStatusSince: true,
  bootedAt: true,
  progressAt: true,
  firstReadyAt: true,
  readyAt: true,
  workerSeenAt: true,
  workerEndedAt: true,
  contactAt: true,
  tunnelDownSince: true,
  failingSince: true,
  succeededAt: true,
  gpuSeenAt: true,
  gpuIdleSince: true,
  diedAt: true,
  talliedAt: true,
  drainHoldsAt: true,
  rebootedAt: true,
  revivedAt: true,
  outbidAt: true,
  billedUntil: true,
  goneAt: true,
};

/**
 * Moves stored times back after the clock has been set back. Otherwise billing, deadlines, diagnoses and drains would
 * stand still until it caught up. Each moves in its safe direction: machines get younger, diagnoses get older, and
 * whatever expires keeps the time that it had left.
 */
export async function rewindIfSetBack(
  tx: Core,
  lastTickMs: number | null,
  pools: readonly Pool[],
): Promise<void> {
  const now = tx.clock.now();
  const backMs = (lastTickMs ?? 0) - now.getTime();
  if (backMs <= MAX_SKEW_MS) return;
  tx.log.warn({ backMs }, "the clock was set back");
  const { db } = tx;
  const back = Prisma.sql`${`${backMs} ms`}::text::interval`;

  for (const column of Object.keys(INSTANCE_TIMES)) {
    await db.instance.updateMany({ where: { [column]: { gt: now } }, data: { [column]: now } });
  }
  await db.action.updateMany({ where: { status: { in: OPEN }, sentAt: { gt: now } }, data: { sentAt: now } });
  await db.action.updateMany({ where: { updatedAt: { gt: now } }, data: { updatedAt: now } });
  await db.$executeRaw`
    UPDATE "Diagnosis" SET
      "requestedAt" = "requestedAt" - ${back}, "startedAt" = "startedAt" - ${back}, "finishedAt" = "finishedAt" - ${back}
    WHERE "instanceId" IN (SELECT id FROM "Instance" WHERE state <> 'gone')`;

  await db.$executeRaw`UPDATE "Action" SET "expiresAt" = "expiresAt" - ${back} WHERE status = 'awaiting_approval'`;
  await db.$executeRaw`UPDATE "Ban" SET "expiresAt" = "expiresAt" - ${back}`;
  await db.$executeRaw`
    UPDATE "Trigger" SET "dueAt" = "dueAt" - ${back}, "raisedAt" = "raisedAt" - ${back} WHERE "runId" IS NULL`;
  for (const inOne of pools.map(({ name }) => inPool(tx, name))) {
    const capacity = await capacityFact.read(inOne);
    if (capacity) await capacityFact.write(inOne, { ...capacity, untilMs: capacity.untilMs - backMs });
    await rentPauseFact.write(inOne, null);
  }
}

/**
 * A long gap between ticks may be the clock jumping ahead. So it does not count toward giving up on a rental that no
 * listing has shown yet, which would free its place under the caps while it bills.
 */
export async function discountGap(tx: Core, lastTickMs: number | null, tickSeconds: number): Promise<void> {
  const nowMs = tx.clock.now().getTime();
  const gapMs = nowMs - (lastTickMs ?? nowMs) - (2 * tickSeconds + LONG_TICK_SECONDS) * SECOND_MS;
  if (gapMs <= 0) return;
  await tx.db.$executeRaw`
    UPDATE "Instance" SET "missingSince" = "missingSince" + ${`${gapMs} ms`}::text::interval
    WHERE state <> 'gone' AND "listedAt" IS NULL AND "missingSince" IS NOT NULL`;
}
