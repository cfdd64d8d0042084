import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Settings } from "@/server/settings/schema";
import type { Rental } from "@/sim/world/state";
import { type Decision, isRelease, name, own, type PoolStep, type Step } from "./step";

const ROUNDING_DOLLARS = 0.001;

/** Time for a stuck drain's 45 minutes, a stop and a destroy, at any length of tick. */
const TIME_TO_FIT = { ms: 90 * MINUTE_MS, ticks: 8 };

/** No label is rented twice, every rental has a record, and a destroy is repeated within a minute. */
export function* rentExactlyOnce(step: Step): Iterable<string> {
  const { books, records, openActions, productNowMs, clockIsSuspect } = step;
  for (const decision of step.decisions.filter(({ authority }) => authority === "clean-up")) {
    const rental = books.find(decision.row.vastId);
    const wanted =
      books.isBlameless(decision.row.vastId) && (rental?.destroyedAtMs ?? step.toMs) >= decision.madeAtMs;
    if (wanted) yield `${name(decision)} cleaned up a rental that was in order`;
  }

  const labels = new Set<string | null>();
  for (const { id, label } of books.tracked) {
    if (labels.has(label)) yield `the label ${label} was rented twice`;
    labels.add(label);
    if (!records.some((record) => record.managed && record.label === label)) {
      yield `instance ${id} bills, and the product has no live record of it`;
    }
  }
  for (const record of records.filter(({ state }) => state === "destroying")) {
    const destroy = openActions.find(
      (action) => action.kind === "destroy" && action.instanceId === record.id,
    );
    const waitMs = (destroy?.dueAt?.getTime() ?? 0) - productNowMs;
    if (waitMs > 60 * SECOND_MS && !clockIsSuspect)
      yield `the destroy of ${record.vastId} is not repeated for ${waitMs} ms`;
  }
}

/** The fleet never grows past a cap, and shrinks to fit one in time. */
export function* withinCaps(step: Step): Iterable<string> {
  const { books } = step;

  for (const { kind, vastId, instances, dollarsPerHour, dollarsToday, settings } of books.growth) {
    // A create is sent once, under the caps of that moment. A start that is tried again may meet lower ones.
    const inForce = kind === "create" && step.undisturbed ? [settings] : step.recentSettings;
    const loosest = (cap: (each: Settings) => number | null): number =>
      Math.max(...inForce.map((each) => cap(each) ?? Number.POSITIVE_INFINITY));
    // A request that the network held back or repeated is not judged by the fleet that it finally met.
    if (books.strayLabels.has(books.find(vastId)?.label ?? null) || books.unbiddenIds.has(vastId)) continue;
    if (instances > loosest((each) => each.max_instances))
      yield `${vastId} made ${instances} instances, over max_instances`;
    if (
      !books.hasUnseenPrices &&
      dollarsPerHour > loosest((each) => each.max_dollars_per_hour) + ROUNDING_DOLLARS
    ) {
      yield `${vastId} took the fleet to $${dollarsPerHour.toFixed(2)} an hour, over max_dollars_per_hour`;
    }
    if (!step.clockIsSuspect && dollarsToday > loosest((each) => each.max_dollars_per_day)) {
      yield `${vastId} was added after $${dollarsToday.toFixed(2)} had been spent, over max_dollars_per_day`;
    }
  }

  const throughout = books.tracked.filter((rental) => rental.createdAtMs < step.fromMs).length;
  for (const decision of step.decisions.filter(({ intent }) => intent === "rent")) {
    if (throughout >= decision.settings.max_instances)
      yield `${name(decision)} was admitted with every slot taken`;
  }

  const { sinceMs, ticks } = step.overCap;
  if (step.toMs - sinceMs > TIME_TO_FIT.ms && ticks > TIME_TO_FIT.ticks) {
    yield `the fleet has stayed over ${capPassed(step)} for ${ticks} ticks`;
  }
}

/** The cap that the fleet is over, leaving out the machines whose drain rightly waits for the operator. */
export function capPassed({ books, records, settings, toMs }: Step): string | null {
  const daily = settings.max_dollars_per_day ?? Number.POSITIVE_INFINITY;
  if (books.tracked.length > 0 && books.dollarsBilled(Math.floor(toMs / DAY_MS)) > daily)
    return "max_dollars_per_day";

  const mayHoldJobs = new Set(
    records.flatMap(({ state, jobsHeld, vastId }) => (state === "draining" && jobsHeld !== 0 ? vastId : [])),
  );
  const fleet = books.tracked.filter(({ id }) => !mayHoldJobs.has(id));
  if (fleet.length > settings.max_instances) return "max_instances";
  const rate = fleet.reduce((sum, rental) => sum + books.dollarsPerHour(rental), 0);
  return rate > settings.max_dollars_per_hour + ROUNDING_DOLLARS ? "max_dollars_per_hour" : null;
}

/** When machines fail together, few are released as unhealthy and one is rented at a time. */
export function* suspectCommonCause(step: PoolStep): Iterable<string> {
  if (step.clockIsSuspect) return;
  yield* brakeHolds(step);
  yield* rentsOneAtATime(step);
}

function* brakeHolds({ books, pool, allDecisions, decisions, toMs }: PoolStep): Iterable<string> {
  const goesAsUnhealthy = (decision: Decision): boolean => {
    const rental = books.find(decision.row.vastId);
    const looksAlive = rental && pool.has(rental) && !books.reportedDeadIds.has(rental.id);
    return isRelease(decision) && decision.cause === "unhealthy" && looksAlive === true;
  };
  if (!own(decisions).some(goesAsUnhealthy)) return;
  const windowFromMs = toMs - 15 * MINUTE_MS;
  const gone = own(allDecisions.values()).filter(
    (each) => each.madeAtMs > windowFromMs && goesAsUnhealthy(each),
  );
  const machines = new Set(gone.map(({ row }) => row.vastId)).size;
  const fleet = pool.ours.length + machines;
  if (machines > Math.max(2, Math.floor(fleet / 4)))
    yield `${machines} machines went as unhealthy within 15 minutes`;
}

function* rentsOneAtATime({ books, pool, allDecisions, decisions, fromMs }: PoolStep): Iterable<string> {
  const rented = own(decisions).filter(({ intent, row }) => intent === "rent" && row.status === "done");
  if (rented.length < 2) return;
  const condemned = new Set(
    [...allDecisions.values()]
      .filter((each) => each.cause === "unhealthy" && each.toMs <= fromMs)
      .map(({ row }) => row.vastId),
  );
  const isDud = (rental: Rental): boolean =>
    !rental.warm && rental.destroyedAtMs !== null && condemned.has(rental.id);
  const earlier = pool.everRented.filter((rental) => rental.createdAtMs < fromMs).slice(-3);
  // Another launch starts afresh.
  const launches = [...earlier, ...rented.map(({ row }) => books.find(row.vastId))].map(
    (rental) => `${rental?.image} ${rental?.env.PASSWORD}`,
  );
  if (earlier.length === 3 && earlier.every(isDud) && new Set(launches).size === 1) {
    yield `${rented.length} machines were rented at once after three in a row had failed to start`;
  }
}
