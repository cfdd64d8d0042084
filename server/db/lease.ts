import { after } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import type { Core } from "./core";

/**
 * A held lease. `fence` goes up whenever the lease changes hands, and a holder with an old number is refused.
 * Two holders therefore never act together, even if their clocks are wrong.
 */
export interface Lease {
  name: string;
  fence: number;
}

type Holder = Pick<Core, "db" | "clock" | "processId">;

/**
 * Takes the lease if it is free or has expired, and renews it if this process holds it. With `reentrant: false`
 * this process is refused like any other, for a job that may be called twice at once.
 */
export async function acquireLease(
  core: Holder,
  name: string,
  ttlMs: number,
  { reentrant = true } = {},
): Promise<Lease | null> {
  const now = core.clock.now();
  const expiresAt = after(now, ttlMs);
  // A lease renewed far in the future means that the clock was set back, so it is taken without waiting.
  const [lease] = await core.db.$queryRaw<Lease[]>`
    INSERT INTO "Lease" AS held (name, holder, fence, "renewedAt", "expiresAt")
    VALUES (${name}, ${core.processId}, 1, ${now}, ${expiresAt})
    ON CONFLICT (name) DO UPDATE SET
      fence = held.fence + CASE WHEN ${reentrant} AND held.holder = excluded.holder THEN 0 ELSE 1 END,
      holder = excluded.holder, "renewedAt" = excluded."renewedAt", "expiresAt" = excluded."expiresAt"
    WHERE held.holder IS NULL
      OR held."expiresAt" <= excluded."renewedAt"
      OR held."renewedAt" > excluded."expiresAt"
      OR (${reentrant} AND held.holder = excluded.holder)
    RETURNING name, fence`;
  return lease ?? null;
}

/** False when the lease has been lost. */
export async function renewLease(core: Holder, lease: Lease, ttlMs: number): Promise<boolean> {
  const now = core.clock.now();
  const renewed = await core.db.$executeRaw`
    UPDATE "Lease" SET "renewedAt" = ${now}, "expiresAt" = ${after(now, ttlMs)}
    WHERE name = ${lease.name} AND fence = ${lease.fence}`;
  return renewed === 1;
}

/** Throws `lease_lost` unless the lease is still held, and then keeps it from changing hands until `tx` ends. */
export async function assertLease(tx: Pick<Core, "db">, lease: Lease): Promise<void> {
  const held = await tx.db.$queryRaw<unknown[]>`
    SELECT 1 FROM "Lease" WHERE name = ${lease.name} AND fence = ${lease.fence} FOR UPDATE`;
  if (held.length === 0) {
    throw new Problem(409, "lease_lost", `The ${lease.name} lease was revoked or taken over.`);
  }
}

/** Does nothing if the lease has already been lost. */
export async function releaseLease(core: Pick<Core, "db">, lease: Lease): Promise<void> {
  await core.db.$executeRaw`
    UPDATE "Lease" SET holder = NULL, fence = fence + 1 WHERE name = ${lease.name} AND fence = ${lease.fence}`;
}

/** Takes the lease away from whoever holds it. */
export async function revokeLease(core: Pick<Core, "db">, name: string): Promise<void> {
  await core.db.$executeRaw`UPDATE "Lease" SET holder = NULL, fence = fence + 1 WHERE name = ${name}`;
}

/** Frees every lease, or every lease of one process, so that nobody has to wait for them to expire. */
export async function voidLeases(core: Pick<Core, "db">, holder?: string): Promise<void> {
  await core.db.lease.updateMany({ where: { holder }, data: { holder: null, fence: { increment: 1 } } });
}

/**
 * Frees the leases of processes that have disconnected, and returns true if there were any. A mistake is
 * safe: a holder that is still alive is refused at its next write.
 */
export async function voidAbandonedLeases(core: Pick<Core, "db" | "processId">): Promise<boolean> {
  const voided = await core.db.$executeRaw`
    UPDATE "Lease" SET holder = NULL, fence = fence + 1
    WHERE holder <> ${core.processId} AND pg_try_advisory_xact_lock(hashtext(holder))`;
  return voided > 0;
}

export function isLeaseLost(error: unknown): boolean {
  return error instanceof Problem && error.code === "lease_lost";
}
