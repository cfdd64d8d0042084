import { DAY_MS, HOUR_MS } from "@/server/core/clock";
import { runningDollarsPerHour } from "@/sim/world/billing";
import { isRelease, mayAct, name, own, type Step } from "./step";

/** The default `offer_filter` allows no more. */
const MAX_OFFER_DOLLARS_PER_HOUR = 0.9;

/** The money stops when it should, and no sooner. */
export function* moneyStops(step: Step): Iterable<string> {
  if (step.clockIsSuspect) return;
  yield* keepsADaysCap(step);
  yield* shrinksNoFurtherThanNeeded(step);
  yield* tellsOfAPrice(step);
  yield* stopsEverything(step);
  yield* keepsTheOperatorsDisk(step);
}

function* keepsADaysCap(step: Step): Iterable<string> {
  const { books, settings, fromMs, toMs } = step;
  const cap = settings.max_dollars_per_day;
  const watched = step.isOnlyFault() && mayAct(step) && toMs - fromMs <= settings.tick_seconds * 1_500;
  const billing = books.tracked.some(({ phase }) => phase !== "stopped");
  if (cap === null || !watched || !billing || !step.hasLasted(`a day's cap of ${cap}`, 90)) return;
  const billed = books.dollarsBilled(Math.floor(toMs / DAY_MS));
  if (billed > cap) yield `$${billed.toFixed(2)} was billed in a day, with max_dollars_per_day at $${cap}`;
}

/** A machine stays if the caps leave room for it, and what is left of the day's would pay for the fleet for two hours. */
function* shrinksNoFurtherThanNeeded(step: Step): Iterable<string> {
  const { books, records, toMs } = step;
  const last = own(step.decisions, "planner").findLast((each) => isRelease(each) && each.cause === "cap");
  const released = books.find(last?.row.vastId ?? null);
  if (!last || !released?.warm || released.phase === "stopped") return;
  if (step.hasModel || !step.isOnlyFault() || !books.isBlameless(released.id) || books.hasUnseenPrices)
    return;

  // The records are from the end of the step, so they lack what the operator has released since.
  if (
    step.decisions.some(
      (each) => each.row.id > last.row.id && isRelease(each) && each.row.actor === "operator",
    )
  )
    return;

  const staying = records.filter(
    ({ managed, state, vastId, drainActionId }) =>
      managed &&
      vastId !== released.id &&
      state !== "destroying" &&
      !isRelease(step.allDecisions.get(drainActionId ?? 0) ?? { intent: "drain" }),
  );
  const rate = staying.reduce((sum, each) => sum + each.dollarsPerHour, runningDollarsPerHour(released));
  const { max_instances, max_dollars_per_hour, max_dollars_per_day } = last.settings;
  const leftDollars = (max_dollars_per_day ?? Number.POSITIVE_INFINITY) - step.dollarsCountedToday;
  if (
    staying.length < max_instances &&
    rate < max_dollars_per_hour &&
    2 * rate < leftDollars &&
    toMs % DAY_MS > HOUR_MS
  )
    yield `${name(last)} went further than any cap required`;
}

function* tellsOfAPrice(step: Step): Iterable<string> {
  if (!step.isOnlyFault("a price triples")) return;
  for (const rental of step.books.tracked) {
    const serves = step.records.some(({ vastId, state }) => vastId === rental.id && state === "running");
    // A bid pays what it has bid, whatever its host asks of others.
    const tripled =
      rental.bid === undefined &&
      step.books.tripledIds.has(rental.id) &&
      rental.host.dollarsPerHour > MAX_OFFER_DOLLARS_PER_HOUR;
    const toldOf = step.alerts.some(({ kind }) => kind.includes("price"));
    if (serves && tripled && !toldOf && step.hasLasted(`${rental.id} is dear`, 10))
      yield `the price of ${rental.id} has tripled, and no alert says so`;
  }
}

function* stopsEverything(step: Step): Iterable<string> {
  const { stopOrder, tracked } = step.books;
  const left = tracked.filter(({ id }) => stopOrder?.vastIds.includes(id)).map(({ id }) => id);
  const canReachVast = step.isOnlyFault("demand outage", "the demand reply freezes", "listener unreachable");
  if (!stopOrder || left.length === 0 || !canReachVast) return;
  if (step.hasLasted(`the order of ${stopOrder.atMs}`, stopOrder.drain ? 60 : 10))
    yield `${left.join(", ")} still bill after the operator stopped everything`;
}

function* keepsTheOperatorsDisk({ books, decisions, allDecisions }: Step): Iterable<string> {
  for (const decision of own(decisions, "planner")) {
    const { vastId, id, kind } = decision.row;
    if (kind !== "destroy" || !["expired", "surplus"].includes(decision.cause ?? "surplus")) continue;
    const earlier = [...allDecisions.values()].findLast(({ row }) => row.vastId === vastId && row.id < id);
    const rental = books.find(vastId);
    const stopped = rental && (rental.phase === "stopped" || rental.stopAtMs !== null);
    if (stopped && earlier?.row.kind === "stop" && earlier.row.actor === "operator")
      yield `${name(decision)} gave up a disk that the operator had stopped`;
  }
}
