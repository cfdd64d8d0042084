import { OPEN } from "@/server/actions/ledger";
import { settleAction } from "@/server/actions/settle";
import { after, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { type Change, NOT_GONE, ours } from "@/server/db/instance-state";
import type { Action, Instance } from "@/server/db/types";
import { followFlow } from "@/server/demand/flow";
import type { DemandStatus } from "@/server/demand/status";
import type { DemandSource } from "@/server/demand/types";
import { latestDiagnoses } from "@/server/diagnosis/latest";
import { assignBlame, latestSuccess } from "@/server/health/blame";
import { type Brakes, brakesFact, excuseHosts, findFailedStarts } from "@/server/health/brakes";
import { findCommonCause } from "@/server/health/common-cause";
import type { DiagnosisAges } from "@/server/health/condition";
import { type BriefDiagnosis, isFresh, plannerMaxAgeSeconds } from "@/server/health/condition";
import type { StartupLimits } from "@/server/health/deadlines";
import { excuseDeaths, findDeaths, noteDeath } from "@/server/health/deaths";
import { applyFinding } from "@/server/instances/apply-finding";
import type { Listing } from "@/server/instances/apply-listing";
import { applyQueue } from "@/server/instances/apply-queue";
import { applyGpu } from "@/server/instances/gpu";
import { type ListingStatus, listingFact } from "@/server/instances/listing-status";
import { matchWorkers } from "@/server/instances/matching";
import { saveInstances } from "@/server/instances/save";
import { type Credit, isOutOfCredit } from "@/server/money/credit";
import type { QueueMoment } from "@/server/pools/queue-watch";
import { type QueueWatch, queueWatchFact, watchQueue } from "@/server/pools/queue-watch";
import { isUp } from "@/server/providers/status";
import { ProviderError } from "@/server/providers/types";
import { readSettings } from "@/server/settings/read";
import type { Settings } from "@/server/settings/schema";
import type { Readings } from "./readings";
import { rewindIfSetBack } from "./rewind";
import { takeInListing } from "./take-in-listing";

/** A destroyed machine's worker stays in the queue for a while, and must not be taken for the operator's own. */
const LINGER_MINUTES = 20;

/** The fleet as one tick has found it. */
export interface Picture {
  demand: DemandStatus;
  listing: ListingStatus;
  credit: Credit;
  queueWatch: QueueWatch;
  brakes: Brakes;
  /** The instances that we manage and that are not gone. */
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

type Source = Pick<DemandSource, "cordon"> | null;

/** Stores the readings in one transaction. Returns null if another tick has stored its readings meanwhile. */
export function updateFleet(
  ctx: Core & { demand: Source },
  readings: Readings,
): Promise<{ picture: Picture; settings: Settings } | null> {
  const canCordon = ctx.demand?.cordon !== undefined;
  return withFleetLock(ctx, async (tx) => {
    const listing = await recordListing(tx, readings);
    if (!listing) return null;
    const settings = await readSettings(tx);
    return { picture: await update(tx, readings, listing, settings, canCordon), settings };
  });
}

async function recordListing(tx: Core, { sequence, listing }: Readings): Promise<ListingStatus | null> {
  const last = await listingFact.read(tx);
  if (last.sequence !== sequence) return null;
  await rewindIfSetBack(tx, last.tickAtMs);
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
  readings: Readings,
  listing: ListingStatus,
  settings: QueueMoment["settings"] & DiagnosisAges & Pick<Settings, "worker_image">,
  canCordon: boolean,
): Promise<Picture> {
  const now = tx.clock.now();
  const open = await tx.db.action.findMany({ where: { status: { in: OPEN } }, orderBy: { id: "asc" } });
  const stored = await tx.db.instance.findMany({
    where: { OR: [{ state: NOT_GONE }, { goneAt: { gt: after(now, -LINGER_MINUTES * MINUTE_MS) } }] },
    orderBy: { id: "asc" },
  });

  const good = readings.listing instanceof ProviderError ? null : readings.listing;
  const changes = good
    ? await takeInListing(tx, stored, good, open, isOutOfCredit(readings.credit))
    : stored.map((before) => ({ before, after: before }));
  if (good) takeInGpus(changes, good, settings, now);
  const queueWatch = await takeInQueue(tx, changes, readings, settings, canCordon);
  const { diagnoses, findings } = await takeInFindings(tx, changes, settings, readings.demand);
  const lastBrakes = await brakesFact.read(tx);
  takeInBlame(changes, findings, lastBrakes, now);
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

  const instances = ours(saved);
  const brakes = await applyBrakes(tx, lastBrakes, settings, instances, findings, readings);
  return {
    demand: readings.demand,
    listing,
    credit: readings.credit,
    queueWatch,
    brakes,
    instances,
    diagnoses,
    findings,
    open,
    drains: await readDrains(tx, instances),
  };
}

async function readDrains(tx: Core, instances: readonly Instance[]): Promise<Picture["drains"]> {
  const ids = instances.flatMap(({ drainActionId }) => drainActionId ?? []);
  const drains = ids.length > 0 ? await tx.db.action.findMany({ where: { id: { in: ids } } }) : [];
  return new Map(drains.map((drain) => [drain.instanceId, drain]));
}

function takeInGpus(
  changes: Change[],
  { rows }: Listing,
  settings: Pick<Settings, "tick_seconds">,
  now: Date,
): void {
  const running = rows.filter((row) => isUp(row));
  const percents = new Map<number | null, number | null>(running.map((row) => [row.id, row.gpuUtilPercent]));
  for (const change of changes)
    change.after = applyGpu(change.after, percents.get(change.after.vastId) ?? null, settings, now);
}

function takeInBlame(changes: Change[], findings: Picture["findings"], { deaths }: Brakes, now: Date): void {
  const managed = changes.filter(({ after }) => after.managed && after.state !== "gone");
  const succeededAt = {
    before: latestSuccess(managed.map(({ before }) => before)),
    after: latestSuccess(managed.map(({ after }) => after)),
  };
  for (const change of managed) {
    const finding = findings.get(change.after.id);
    change.after = noteDeath(change, finding, deaths !== undefined, now);
    change.after = assignBlame(change, finding, succeededAt, now);
  }
}

async function takeInQueue(
  tx: Core,
  changes: Change[],
  { demand, listing }: Readings,
  settings: QueueMoment["settings"] & Pick<Settings, "tick_seconds">,
  canCordon: boolean,
): Promise<QueueWatch> {
  const now = tx.clock.now();
  const last = await queueWatchFact.read(tx);
  const managed = changes.filter(({ after }) => after.managed);
  const { reading, observedAt } = demand;
  if (demand.stale || !reading || !observedAt) {
    for (const change of managed) change.after = { ...change.after, emptyReadings: 0 };
    await queueWatchFact.write(tx, { ...last, readAtMs: null });
    return last;
  }

  // A gap between readings, or a jump of the clock, does not count as time spent idle.
  const sinceLastSeconds = last.readAtMs === null ? 0 : (now.getTime() - last.readAtMs) / SECOND_MS;
  const elapsedSeconds = Math.max(0, Math.min(sinceLastSeconds, 2 * settings.tick_seconds + 120));
  const fleetKnown = !(listing instanceof ProviderError);
  const moment = { reading, flow: followFlow(last.flow, reading, now), elapsedSeconds };
  const view = {
    ...moment,
    startedAt: observedAt,
    tickSeconds: settings.tick_seconds,
    fleetKnown,
    canCordon,
  };
  const listed = managed.map(({ after }) => after);
  const matches = matchWorkers(listed, reading.workers ?? []);
  const instances = applyQueue(listed, matches.byInstanceId, view, now);
  for (const [index, change] of managed.entries()) change.after = instances[index] ?? change.after;
  const queueWatch = watchQueue(last, { ...moment, instances, ownWorkers: matches.others, settings, now });
  await queueWatchFact.write(tx, queueWatch);
  return queueWatch;
}

async function takeInFindings(
  tx: Core,
  changes: Change[],
  settings: DiagnosisAges,
  { doubted }: DemandStatus,
): Promise<Pick<Picture, "diagnoses" | "findings">> {
  const now = tx.clock.now();
  const live = changes.filter(({ after }) => after.managed && after.state !== "gone");
  const diagnoses: Map<number, BriefDiagnosis> = await latestDiagnoses(
    tx,
    live.map(({ after }) => after.id),
  );
  const findings = new Map<number, BriefDiagnosis>();
  for (const change of live) {
    const diagnosis = diagnoses.get(change.after.id);
    if (!diagnosis || !isFresh(diagnosis, change.after, plannerMaxAgeSeconds(settings), now)) continue;
    findings.set(change.after.id, diagnosis);
    if (!doubted) change.after = applyFinding(change.after, diagnosis, now);
  }
  return { diagnoses, findings };
}

async function applyBrakes(
  tx: Core,
  last: Brakes,
  settings: StartupLimits & Pick<Settings, "worker_image">,
  instances: Instance[],
  diagnoses: Map<number, BriefDiagnosis>,
  { credit, demand }: Readings,
): Promise<Brakes> {
  const health = { instances, diagnoses, outOfCredit: isOutOfCredit(credit), now: tx.clock.now() };
  const survivors = {
    instances,
    jobsRemain: demand.reading?.pending !== 0 || Boolean(demand.reading.running),
    creditOutAtMs: credit.outAtMs,
  };
  const anyDied = last.deaths !== undefined || instances.some(({ diedAt }) => diedAt !== null);
  const deaths = anyDied ? await findDeaths(tx, survivors, settings) : null;
  const brakes = {
    commonCause: findCommonCause(health, last.commonCause),
    // A source that may be frozen would make every new machine look like a failed start.
    failedStarts: demand.doubted ? last.failedStarts : await findFailedStarts(tx, settings),
    ...(deaths && { deaths }),
  };
  if (deaths) await excuseDeaths(tx, deaths);
  if (brakes.failedStarts) await excuseHosts(tx, brakes.failedStarts);
  if (JSON.stringify(brakes) !== JSON.stringify(last)) await brakesFact.write(tx, brakes);
  return brakes;
}
