import { OPEN } from "@/server/actions/ledger";
import { settleAction } from "@/server/actions/settle";
import { after, MINUTE_MS } from "@/server/core/clock";
import { type Core, inPool } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { NOT_GONE, ours } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { demandOf, type Sources } from "@/server/demand/pool-source";
import { type DemandStatus, UNREAD } from "@/server/demand/status";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { type Brakes, brakesFact } from "@/server/health/brakes";
import type { BriefDiagnosis } from "@/server/health/condition";
import { type ListingStatus, listingFact } from "@/server/instances/listing-status";
import { saveInstances } from "@/server/instances/save";
import { type Credit, isOutOfCredit } from "@/server/money/credit";
import { type QueueWatch, queueWatchFact } from "@/server/pools/queue-watch";
import { ProviderError } from "@/server/providers/types";
import { type Pool, type Pools, readPools, resumeDeletion } from "@/server/settings/pools";
import type { Readings } from "./readings";
import { discountGap, rewindIfSetBack } from "./rewind";
import { takeInListing } from "./take-in-listing";
import { applyBrakes, takeInPool } from "./take-in-pool";

/** A destroyed machine's worker stays in the queue for a while, and must not be taken for the operator's own. */
const LINGER_MINUTES = 20;

/** One pool as a tick has found it. */
export interface Picture {
  pool: Pool;
  demand: DemandStatus;
  listing: ListingStatus;
  credit: Credit;
  queueWatch: QueueWatch;
  brakes: Brakes;
  /** The pool's instances that are not gone. */
  instances: Instance[];
  /** Each instance's latest diagnosis, however old. */
  diagnoses: Map<number, BriefDiagnosis>;
  /** The diagnoses that are still fresh. */
  findings: Map<number, BriefDiagnosis>;
  /** Actions that were still being carried out. */
  open: Action[];
  /** The drain that each draining instance is under. */
  drains: Map<number | null, Action>;
}

/**
 * Stores the readings in one transaction, and returns a picture of each pool, `default` first. Returns null if another
 * tick has stored its readings meanwhile.
 */
export function updateFleet(ctx: Core & Sources, readings: Readings): Promise<Picture[] | null> {
  const canCordon = (pool: string): boolean => demandOf(inPool(ctx, pool))?.cordon !== undefined;
  return withFleetLock(ctx, async (tx) => {
    const pools = await readPools(tx);
    const listing = await recordListing(tx, readings, pools);
    return listing && update(tx, pools, readings, listing, canCordon);
  });
}

async function recordListing(
  tx: Core,
  { sequence, listing }: Readings,
  pools: Pools,
): Promise<ListingStatus | null> {
  const last = await listingFact.read(tx);
  if (last.sequence !== sequence) return null;
  await rewindIfSetBack(tx, last.tickAtMs, pools);
  await discountGap(tx, last.tickAtMs, pools[0].settings.tick_seconds);
  const nowMs = tx.clock.now().getTime();
  const taken = { sequence: sequence + 1, tickAtMs: nowMs };
  const status: ListingStatus =
    listing instanceof ProviderError
      ? {
          ...last,
          ...taken,
          error: listing.message,
          failingSinceMs: Math.min(last.failingSinceMs ?? nowMs, nowMs),
        }
      : { ...taken, observedAtMs: nowMs, error: null, failingSinceMs: null };
  if (status.error !== null && status.error !== last.error)
    tx.log.warn({ error: status.error }, "the instance list could not be read");
  await listingFact.write(tx, status);
  tx.signals.changed();
  return status;
}

async function update(
  tx: Core,
  pools: Pools,
  readings: Readings,
  listing: ListingStatus,
  canCordon: (pool: string) => boolean,
): Promise<Picture[]> {
  const now = tx.clock.now();
  const { credit } = readings;
  const open = await tx.db.action.findMany({ where: { status: { in: OPEN } }, orderBy: { id: "asc" } });
  const stored = await tx.db.instance.findMany({
    where: { OR: [{ state: NOT_GONE }, { goneAt: { gt: after(now, -LINGER_MINUTES * MINUTE_MS) } }] },
    orderBy: { id: "asc" },
  });

  const good = readings.listing instanceof ProviderError ? null : readings.listing;
  const changes = good
    ? await takeInListing(tx, stored, good, open, isOutOfCredit(credit))
    : stored.map((before) => ({ before, after: before }));
  const diagnoses = await latestDiagnoses(
    tx,
    ours(changes.map(({ after }) => after)).map(({ id }) => id),
  );
  const watchOf = await queueWatchFact.readAll(tx, pools);
  const brakesOf = await brakesFact.readAll(tx, pools);
  const intakes = pools.map((pool) => {
    const { name, settings } = pool;
    const demand = readings.demand.get(name) ?? UNREAD;
    const last = { queueWatch: watchOf(name), brakes: brakesOf(name) };
    const news = { settings, now, demand, listing: good, diagnoses, canCordon: canCordon(name) };
    return { pool, demand, ...takeInPool(name, changes, last, news) };
  });
  await queueWatchFact.writeAll(
    tx,
    intakes.map(({ pool, queueWatch }) => [pool.name, queueWatch]),
  );
  // Every live instance is saved, changed or not, since saving is what bills it.
  const saved = await saveInstances(
    tx,
    changes.filter(({ before, after }) => before.state !== "gone" || after.state !== "gone"),
  );

  const byId = new Map([...stored, ...saved].map((instance) => [instance.id, instance]));
  for (const action of good ? open : []) {
    const instance = byId.get(action.instanceId ?? 0);
    if (good && instance) await settleAction(tx, action, instance, good.startedAt);
  }

  const fleet = ours(saved);
  // A rental may be listed long after we gave up on it, when its pool has gone.
  for (const { pool } of fleet) if (!pools.some(({ name }) => name === pool)) await resumeDeletion(tx, pool);
  const drains = await readDrains(tx, fleet);
  const pictures: Picture[] = [];
  for (const intake of intakes) {
    const { name, settings } = intake.pool;
    const instances = fleet.filter(({ pool }) => pool === name);
    const found = { ...intake, instances, credit };
    const brakes = await applyBrakes(inPool(tx, name), brakesOf(name), settings, found);
    pictures.push({
      ...found,
      brakes,
      listing,
      diagnoses,
      drains,
      open: open.filter(({ pool }) => pool === name),
    });
  }
  return pictures;
}

async function readDrains(tx: Core, instances: readonly Instance[]): Promise<Picture["drains"]> {
  const ids = instances.flatMap(({ drainActionId }) => drainActionId ?? []);
  const drains = ids.length > 0 ? await tx.db.action.findMany({ where: { id: { in: ids } } }) : [];
  return new Map(drains.map((drain) => [drain.instanceId, drain]));
}
