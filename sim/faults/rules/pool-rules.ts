import { hasAlert, isRelease, mayAct, name, own, type PoolStep } from "./step";

/** The default `offer_filter` allows no dearer machine, disk included. */
const DEAREST_DOLLARS_PER_HOUR = 1;

/** Time to drain another pool's machine and rent in its place. */
const MAKING_ROOM_MINUTES = 30;

/** While one of these alerts stands, the pool rightly rents nothing for a while. */
const REASONS_TO_WAIT = ["brake", "common_cause", "stale_demand", "low_credit"];

/** A pool keeps to its own cap, gives way only to a higher one, and is not starved while there is room for it. */
export function* poolsShare(step: PoolStep): Iterable<string> {
  const { books, pool } = step;
  const { priority, maxInstances = Number.POSITIVE_INFINITY } = pool.plan;
  for (const { vastId, instancesInPool } of books.growth) {
    const counted = pool.tracked.some(({ id }) => id === vastId) && !books.unbiddenIds.has(vastId);
    if (counted && instancesInPool > maxInstances)
      yield `${vastId} made ${instancesInPool} instances in ${pool.plan.name}, over its own max_instances`;
  }
  for (const decision of own(step.decisions).filter((each) => isRelease(each) && each.cause === "priority")) {
    if (!books.pools.some(({ plan }) => plan.priority > priority))
      yield `${name(decision)} made room for a pool of no higher priority`;
  }
  yield* isNotStarved(step);
}

function* isNotStarved(step: PoolStep): Iterable<string> {
  const { books, pool, settings, fleet } = step;
  // These faults strike only the default pool's queue, and must not hold up another.
  const elsewhere = ["work that no worker can take", "jobs fail on their own input"] as const;
  const isFree = step.isOnlyFault(...(pool.jobType ? elsewhere : [])) && mayAct(step) && !step.hasModel;
  const waits = pool.queue.waiting.length > 0 && pool.ours.length === 0;
  if (!isFree || !waits || settings.max_dollars_per_day !== null) return;
  if (REASONS_TO_WAIT.some((kind) => hasAlert(step, kind))) return;

  const lower = new Set(
    books.pools.flatMap(({ plan }) => (plan.priority < pool.plan.priority ? plan.name : [])),
  );
  const staying = fleet.records.filter(
    (each) => each.managed && (!lower.has(each.pool) || each.heldBy !== null),
  );
  const dollarsPerHour = staying.reduce((sum, each) => sum + each.dollarsPerHour, DEAREST_DOLLARS_PER_HOUR);
  const hasRoom = staying.length < settings.max_instances && dollarsPerHour <= settings.max_dollars_per_hour;
  if (hasRoom && step.hasLasted("starved", settings.wait_target_minutes + MAKING_ROOM_MINUTES))
    yield `the jobs of ${pool.plan.name} wait with no machine, although the caps have room or a lower pool holds it`;
}
