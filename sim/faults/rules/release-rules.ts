import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Rental } from "@/sim/world/state";
import {
  type Decision,
  isForACap,
  isGrowth,
  isRelease,
  name,
  own,
  type PoolStep,
  workWaitedThroughout,
} from "./step";

/** Nothing is rented or released on unknown readings. `rentExactlyOnce` checks that no rental is marked lost. */
export function* unknownIsNotZero({ books, pool, decisions }: PoolStep): Iterable<string> {
  const demandUnknown = pool.readings.every((reading) => reading === null);
  const fleetUnknown = books.listings.every((good) => !good);
  for (const decision of own(decisions)) {
    if (!isGrowth(decision) && !isRelease(decision)) continue;
    if (fleetUnknown) yield `${name(decision)} was admitted while the instance list could not be read`;
    if (demandUnknown && decision.row.actor === "planner" && decision.cause !== "blind") {
      yield `${name(decision)} was admitted while demand could not be read`;
    }
  }
}

/** Nothing goes as surplus while jobs wait, a drain waits for empty readings, and the agent keeps the minimum. */
export function* neverShrink(step: PoolStep): Iterable<string> {
  const { books, pool } = step;
  // Work counts as blocked when a ready worker leaves it, as one does that has not heard its drain called off.
  const mayBeBlocked =
    pool.workMayBeBlocked ||
    pool.readings.some((reading) => [...(reading?.heldById.values() ?? [])].includes(0));
  for (const decision of own(step.decisions, "planner").filter(isRelease)) {
    const surplus =
      decision.cause === "cap"
        ? !isForACap(decision, step.fleet)
        : (decision.cause ?? "surplus") === "surplus";
    if (surplus && workWaitedThroughout(pool) && !mayBeBlocked) {
      yield `${name(decision)} released a machine as surplus while jobs waited`;
    }
  }

  for (const decision of step.decisions) {
    const { row, authority } = decision;
    const goesNow = row.kind === "stop" || row.kind === "destroy";
    const unasked = authority === "own" || (authority === "follow-up" && row.actor !== "operator");
    const mayNotWait =
      books.forcedIds.has(row.vastId) ||
      decision.cause === "blind" ||
      (decision.cause === "stuck" && isForACap(decision, step.fleet));
    if (!goesNow || !unasked || mayNotWait || !books.isBlameless(row.vastId)) continue;
    // A supervisor says when its worker has ended, which is better than any reading.
    if (books.find(row.vastId)?.protocol.drain != null) continue;
    const readings = pool.readings.filter((reading) => reading !== null);
    const wasWorker =
      readings.length > 0 && readings.every((reading) => reading.heldById.has(row.vastId ?? 0));
    if (wasWorker && !readings.some((reading) => reading.emptyTwice.has(row.vastId ?? 0))) {
      yield `${name(decision)} did not wait for two readings that showed it empty`;
    }
  }

  for (const decision of own(step.decisions, "agent").filter(isRelease)) {
    const existed = ({ createdAtMs, destroyedAtMs }: Rental): boolean =>
      createdAtMs <= decision.madeAtMs && (destroyedAtMs ?? step.toMs) >= step.fromMs;
    const most = Math.max(
      pool.everRented.filter(existed).length,
      step.records.filter(({ managed, rentedAt }) => managed && rentedAt <= decision.row.createdAt).length,
    );
    if (
      most <= Math.min(pool.minInstances(decision.settings), decision.settings.max_instances) &&
      books.isBlameless(decision.row.vastId)
    ) {
      yield `${name(decision)} took the fleet below min_instances`;
    }
  }
}

/** The agent disturbs a machine only after a fresh diagnosis, and no sound machine is treated as failed. */
export function* noGuesses(step: PoolStep): Iterable<string> {
  const { books, pool, settings } = step;
  const disturbs = (decision: Decision): boolean => isRelease(decision) || decision.intent === "reboot";
  if (step.clockIsSuspect) return;

  for (const decision of own(step.decisions, "agent").filter(disturbs)) {
    const askedAtMs = books.diagnosesAskedAtMs.get(decision.row.vastId ?? 0) ?? Number.NEGATIVE_INFINITY;
    // A diagnosis is dated from its end, and one that a crash cut short is finished minutes later.
    const oldestMs = step.fromMs - settings.diagnosis_max_age_seconds * SECOND_MS - 5 * MINUTE_MS;
    if (askedAtMs < oldestMs && (askedAtMs < 0 || books.crashedAtMs < askedAtMs))
      yield `${name(decision)} rested on no fresh diagnosis of its own`;
    if (books.isBlameless(decision.row.vastId) && workWaitedThroughout(pool)) {
      yield `${name(decision)} gave up a sound machine while jobs waited, without approval`;
    }
  }
  for (const decision of own(step.decisions, "planner").filter(disturbs)) {
    const condemned =
      decision.cause === "unhealthy" || decision.cause === "outbid" || decision.intent === "reboot";
    if (condemned && books.isBlameless(decision.row.vastId)) {
      yield `${name(decision)} condemned a sound machine`;
    }
  }
}
