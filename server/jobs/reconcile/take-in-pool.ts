import { SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Change } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { followFlow } from "@/server/demand/flow";
import type { DemandStatus } from "@/server/demand/status";
import { assignBlame, latestSuccess } from "@/server/health/blame";
import { type Brakes, brakesFact, excuseHosts, findFailedStarts } from "@/server/health/brakes";
import { findCommonCause } from "@/server/health/common-cause";
import { type BriefDiagnosis, isFresh, plannerMaxAgeSeconds } from "@/server/health/condition";
import { excuseDeaths, findDeaths, noteDeath } from "@/server/health/deaths";
import { applyFinding } from "@/server/instances/apply-finding";
import type { Listing } from "@/server/instances/apply-listing";
import { applyQueue } from "@/server/instances/apply-queue";
import { applyGpu } from "@/server/instances/gpu";
import { matchWorkers } from "@/server/instances/matching";
import { type Credit, isOutOfCredit } from "@/server/money/credit";
import { type QueueWatch, watchQueue } from "@/server/pools/queue-watch";
import { fallbackOf, readRollout } from "@/server/pools/rollout";
import { isUp } from "@/server/providers/status";
import type { Settings } from "@/server/settings/schema";

/** Diagnoses by the id of their instance. */
type Findings = Map<number, BriefDiagnosis>;

/** What a tick has learnt that bears on one pool. */
interface News {
  settings: Settings;
  now: Date;
  demand: DemandStatus;
  /** Null when the listing failed. */
  listing: Listing | null;
  diagnoses: Findings;
  canCordon: boolean;
}

/** Applies the news to the pool's own instances among `all`, in place. Returns what it shows about the pool. */
export function takeInPool(
  pool: string,
  all: Change[],
  last: { queueWatch: QueueWatch; brakes: Brakes },
  news: News,
): { queueWatch: QueueWatch; findings: Findings } {
  const changes = all.filter(({ after }) => after.pool === pool);
  const others = all.flatMap(({ after }) => (after.managed && after.pool !== pool ? after : []));
  if (news.listing) takeInGpus(changes, news.listing, news.settings, news.now);
  const queueWatch = takeInQueue(changes, others, last.queueWatch, news);
  const findings = takeInFindings(changes, news);
  takeInBlame(changes, findings, last.brakes, news.now);
  return { queueWatch, findings };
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

function takeInBlame(changes: Change[], findings: Findings, { deaths }: Brakes, now: Date): void {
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

function takeInQueue(
  changes: Change[],
  otherPools: readonly Instance[],
  last: QueueWatch,
  { demand, listing, settings, canCordon, now }: News,
): QueueWatch {
  const managed = changes.filter(({ after }) => after.managed);
  const { reading, observedAt } = demand;
  if (demand.stale || !reading || !observedAt) {
    for (const change of managed) change.after = { ...change.after, emptyReadings: 0 };
    return { ...last, readAtMs: null };
  }

  // A gap between readings, or a jump of the clock, does not count as time spent idle.
  const sinceLastSeconds = last.readAtMs === null ? 0 : (now.getTime() - last.readAtMs) / SECOND_MS;
  const elapsedSeconds = Math.max(0, Math.min(sinceLastSeconds, 2 * settings.tick_seconds + 120));
  const fleetKnown = listing !== null;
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
  const ownWorkers = matches.others.length > 0 ? matchWorkers(otherPools, matches.others).others : [];
  return watchQueue(last, { ...moment, instances, ownWorkers, settings, now });
}

function takeInFindings(changes: Change[], { diagnoses, settings, demand, now }: News): Findings {
  const findings: Findings = new Map();
  for (const change of changes) {
    const diagnosis = diagnoses.get(change.after.id);
    if (!diagnosis || !isFresh(diagnosis, change.after, plannerMaxAgeSeconds(settings), now)) continue;
    findings.set(change.after.id, diagnosis);
    if (!demand.doubted) change.after = applyFinding(change.after, diagnosis, now);
  }
  return findings;
}

/** Finds and stores the brakes of the core's pool. Its instances must have been saved first. */
export async function applyBrakes(
  tx: Core,
  last: Brakes,
  settings: Settings,
  {
    instances,
    findings: diagnoses,
    credit,
    demand,
  }: { instances: Instance[]; findings: Findings; credit: Credit; demand: DemandStatus },
): Promise<Brakes> {
  const health = { instances, diagnoses, outOfCredit: isOutOfCredit(credit), now: tx.clock.now() };
  const survivors = {
    instances,
    jobsRemain: demand.reading?.pending !== 0 || Boolean(demand.reading.running),
    creditOutAtMs: credit.outAtMs,
  };
  const anyDied = last.deaths !== undefined || instances.some(({ diedAt }) => diedAt !== null);
  const deaths = anyDied ? await findDeaths(tx, survivors, settings, last.deaths) : null;
  const fallback = fallbackOf(await readRollout(tx, settings));
  const brakes = {
    commonCause: findCommonCause(health, last.commonCause),
    // A source that may be frozen would make every new machine look like a failed start.
    failedStarts: demand.doubted ? last.failedStarts : await findFailedStarts(tx, settings, fallback),
    ...(deaths && { deaths }),
  };
  if (deaths) await excuseDeaths(tx, deaths);
  if (brakes.failedStarts) await excuseHosts(tx, brakes.failedStarts);
  if (JSON.stringify(brakes) !== JSON.stringify(last)) await brakesFact.write(tx, brakes);
  return brakes;
}
