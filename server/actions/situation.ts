import { after, MINUTE_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { storageFact } from "@/server/db/disk";
import { ours } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { type DemandStatus, readDemand } from "@/server/demand/status";
import { type Brakes, brakesFact, type RentPause, rentPauseFact } from "@/server/health/brakes";
import type { BriefDiagnosis, DiagnosisAges } from "@/server/health/condition";
import { isListingFresh, listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { activeBans } from "@/server/market/bans";
import type { CapSettings, PoolBooks } from "@/server/money/budget";
import { readSpending } from "@/server/money/costs";
import { creditFact, isOutOfCredit } from "@/server/money/credit";
import { isBlocked, queueWatchFact } from "@/server/pools/queue-watch";
import { capsHold } from "@/server/settings/caps-in-pause";
import { ownPool, readPools } from "@/server/settings/pools";
import type { Settings } from "@/server/settings/schema";
import { type Capacity, readCapacity } from "./capacity";
import { OPEN } from "./ledger";
import type { RankingSettings } from "./ranking";

type GateSettings = CapSettings &
  RankingSettings &
  DiagnosisAges &
  Pick<Settings, "autonomy" | "paused" | "approval_minutes" | "max_blind_minutes">;

export const BRAKE_WINDOW_MINUTES = 15;

/** All that the guards may know about the request's pool and the rest of the fleet, read under the fleet's lock. */
export interface Situation extends PoolBooks {
  pool: string;
  /** The operator has deleted the pool. */
  deleting: boolean;
  /** Another pool has a higher priority. */
  outranked: boolean;
  settings: GateSettings;
  /** The pool's instances that are not gone. */
  instances: Instance[];
  demand: DemandStatus;
  listingFresh: boolean;
  blocked: boolean;
  outOfCredit: boolean;
  brakes: Brakes;
  rentPause: RentPause | null;
  capacity: Capacity | null;
  storageProblem: string | null;
  bannedHostIds: ReadonlySet<number>;
  /** False during a pause in which a breached cap raises an alert but releases nothing. */
  capsHold: boolean;
}

/** All that the guards may know about the instance that a request names. */
export interface Target {
  instance: Instance;
  /** Its latest finished diagnoses, newest first. */
  diagnoses: BriefDiagnosis[];
  /** Its actions that are still being carried out. */
  open: Action[];
  /** The action that is draining it, if any. */
  drain: Action | null;
  /** Its pool's instances that were released as unhealthy, without approval, in the last `BRAKE_WINDOW_MINUTES`. */
  recentlyUnhealthy: (number | null)[];
}

export async function readSituation(tx: Core): Promise<Situation> {
  const now = tx.clock.now();
  const pools = await readPools(tx);
  const { name, settings, deleting, priority } = ownPool(tx, pools);
  const instances = ours(await liveInstances(tx));
  const spending = await readSpending(tx);
  return {
    now,
    pool: name,
    deleting,
    outranked: pools.some((other) => other.priority > priority && !other.deleting),
    settings,
    instances: instances.filter(({ pool }) => pool === name),
    spend: spending.of(name),
    fleet: {
      settings: pools[0].settings,
      spend: spending.fleet,
      others: instances.filter(({ pool }) => pool !== name),
    },
    demand: await readDemand(tx, settings),
    listingFresh: isListingFresh(await listingFact.read(tx), settings, now),
    blocked: isBlocked(await queueWatchFact.read(tx)),
    outOfCredit: isOutOfCredit(await creditFact.read(tx)),
    brakes: await brakesFact.read(tx),
    rentPause: await rentPauseFact.read(tx),
    capacity: await readCapacity(tx),
    storageProblem: (await storageFact.read(tx)).problem,
    bannedHostIds: new Set((await activeBans(tx)).map(({ hostId }) => hostId)),
    capsHold: await capsHold(tx, settings),
  };
}

/** Given `without`, reads the instance as if that action had not been admitted. */
export async function readTarget(
  { db, clock }: Core,
  instanceId: number,
  without?: { action: Action; undo: Partial<Instance> },
): Promise<Target | null> {
  const stored = await db.instance.findUnique({ where: { id: instanceId } });
  if (!stored) return null;
  const instance = stored.state === "gone" ? stored : { ...stored, ...without?.undo };
  const earlier = without && { id: { lt: without.action.id } };
  const since = after(clock.now(), -BRAKE_WINDOW_MINUTES * MINUTE_MS);
  const unhealthy = await db.action.findMany({
    where: {
      ...earlier,
      pool: stored.pool,
      unhealthy: true,
      updatedAt: { gt: since },
      createdAt: { gt: since },
    },
    select: { instanceId: true },
  });
  const diagnoses = await db.diagnosis.findMany({
    where: { instanceId, finishedAt: { not: null } },
    omit: { evidence: true, measures: true },
    orderBy: [{ finishedAt: "desc" }, { id: "desc" }],
    take: 50,
  });
  return {
    instance,
    diagnoses,
    open: await db.action.findMany({ where: { ...earlier, instanceId, status: { in: OPEN } } }),
    drain: instance.drainActionId
      ? await db.action.findUnique({ where: { id: instance.drainActionId } })
      : null,
    recentlyUnhealthy: unhealthy.map((action) => action.instanceId),
  };
}
