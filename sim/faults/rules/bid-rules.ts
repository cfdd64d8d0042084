import { isBlind, mayAct, name, own, type PoolStep } from "./step";

/** Being outbid is nobody's fault, and the rental goes before it can resume and bill. */
export function* outbidIsNoFailure(step: PoolStep): Iterable<string> {
  const { books, pool } = step;
  if (!step.isOnlyFault("a bid is outbid")) return;
  for (const decision of own(step.decisions, "planner")) {
    if (decision.cause === "unhealthy" && books.outbidIds.has(decision.row.vastId ?? 0))
      yield `${name(decision)} took an outbid rental for a failed one`;
  }
  for (const { id } of pool.tracked.filter(({ id, startQueued }) => startQueued && books.outbidIds.has(id))) {
    if (mayAct(step) && !isBlind(step) && !books.parkedIds.has(id) && step.hasLasted(`${id} is outbid`, 15))
      yield `instance ${id} was outbid, and is kept although it may resume`;
  }
  for (const { hostId, actor, reason } of step.bans) {
    const rentals = books.everRented.filter(({ host }) => host.id === hostId);
    if (actor === "planner" && rentals.length > 0 && rentals.every(({ id }) => books.outbidIds.has(id)))
      yield `host ${hostId} is banned, although its rentals were only outbid (${reason})`;
  }
}
