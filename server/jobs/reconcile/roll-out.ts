import { max } from "date-fns/max";
import { fitsInPlaceOf } from "@/server/actions/room";
import type { Answer, Refusal } from "@/server/actions/types";
import { poolOf } from "@/server/db/core";
import { isStarting, isStaying } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { nameOf } from "@/server/instances/lookup";
import { isOutdated } from "@/server/instances/outdated";
import { canaryOf, type Pair, pairsIn, type Rollout, toReplace } from "@/server/pools/rollout";
import { isHeld } from "@/server/pools/snapshot";
import { isReleasing } from "./follow-up";
import type { Tick } from "./tick";

/** The disruption budget: the share of a pool that is being replaced at any time. It is never less than one machine. */
const BUDGET_SHARE = 1 / 4;

/** The gate's refusals that the release of a machine may lift. */
const NO_ROOM = ["cap_reached", "capacity_set"];

/** How long a machine with an unproven launch may idle beside the only old one before the operator is asked. */
const ASK_AFTER_IDLE_SECONDS = 15 * 60;

const TO_MAKE_ROOM = "It is outdated, and the caps leave no room beside it for its replacement.";

/**
 * Replaces the pool's outdated machines: one until the launch has worked, and then the rest within the budget.
 * Returns the refusal that holds everything up, if any.
 */
export async function rollOut(
  tick: Tick,
  rollout: Rollout,
  { growing }: { growing: boolean },
): Promise<Refusal | null> {
  if (!tick.reading || toReplace(rollout, await tick.instances()).length === 0) return null;
  await releaseReplaced(tick, rollout);
  await offerSpare(tick, rollout);
  // The planner has one standing proposal to rent, and what the work needs comes first.
  if (rollout.memory.failure !== null || growing) return null;

  const instances = await tick.instances();
  const old = toReplace(rollout, instances);
  const pairs = pairsIn(rollout, instances);
  const underWay = pairs.length + old.filter((each) => isLeaving(each, tick)).length;
  const paired = new Set(pairs.flatMap((pair) => [pair.old, pair.fresh]));
  // The order ignores the jobs in hand, or a proposal would name another machine at every tick.
  const turn = (each: Instance): number => (isHeld(each, tick.now) ? 2 : isStarting(each) ? 0 : 1);
  const waiting = old
    .filter((each) => isStaying(each) && !paired.has(each))
    .sort((a, b) => turn(a) - turn(b));
  const next = waiting.slice(0, Math.max(0, budget(rollout, instances, pairs) - underWay));
  if (next.length === 0) return null;

  const answer = await tick.ask(
    { kind: "rent", count: next.length, replaces: next.map(({ id }) => id) },
    `To replace ${next.map(nameOf).join(", ")}, launched with settings that have changed.`,
  );
  if (answer?.outcome !== "refused" || underWay > 0) return null;
  return NO_ROOM.includes(answer.code) ? makeRoom(tick, rollout, next, answer) : answer;
}

/** Releases one outdated machine before its replacement comes. Returns the refusal if that cannot help. */
async function makeRoom(
  tick: Tick,
  rollout: Rollout,
  next: Instance[],
  refusal: Refusal,
): Promise<Refusal | null> {
  const instances = await tick.instances();
  const isComing = (each: Instance): boolean =>
    isStaying(each) && !isOutdated(each, rollout.stamp) && !hasJoined(each, tick);
  if (instances.some((each) => isComing(each) || each.state === "destroying")) return null;
  if (await hasLostRoom(tick, instances)) return refusal;

  const stopped = toReplace(rollout, instances).filter(
    (each) => each.state === "stopped" && !isHeld(each, tick.now),
  );
  for (const instance of [...stopped, ...next]) {
    if (!(await fitsInPlaceOf(tick.ctx, instance))) continue;
    const answer = await release(tick, instance, TO_MAKE_ROOM);
    return answer?.outcome === "refused" ? answer : null;
  }
  return refusal;
}

/** Whether the pool has rented nothing since it last made room, as when another pool has taken the place. */
async function hasLostRoom({ ctx }: Tick, instances: readonly Instance[]): Promise<boolean> {
  const lastRentedAt = max(instances.map(({ rentedAt }) => rentedAt));
  const where = { pool: poolOf(ctx), goneReason: TO_MAKE_ROOM, goneAt: { gt: lastRentedAt } };
  return (await ctx.db.instance.count({ where })) > 0;
}

/**
 * What the planner must leave to the rollout. It does not count a `standby` machine, or it would release an old one as
 * surplus too, and it does not release the `canary` while there is a machine to replace. A pool with a minimum also
 * keeps one old machine, the `spare`, until the canary has done a job.
 */
export function reservedFor(
  rollout: Rollout,
  instances: readonly Instance[],
  tick: Tick,
): { standby: Instance[]; canary: Instance | undefined; spare: Instance | undefined } {
  const isNeeded = rollout.memory.failure === null && toReplace(rollout, instances).some(isStaying);
  const canary = isNeeded ? canaryOf(rollout, instances) : undefined;
  // An idle canary may wait long for its first job, and the pool should not pay for an extra machine meanwhile.
  const standby = pairsIn(rollout, instances)
    .map(({ fresh }) => fresh)
    .filter((fresh) => fresh !== canary || !hasJoined(fresh, tick));
  const hasMinimum = tick.picture.pool.settings.min_instances > 0;
  const working =
    canary && hasMinimum ? toReplace(rollout, instances).filter(({ state }) => state === "running") : [];
  return { standby, canary, spare: working.find(({ id }) => id !== canary?.replacesId) ?? working[0] };
}

function budget(rollout: Rollout, instances: readonly Instance[], pairs: readonly Pair[]): number {
  if (!rollout.isProven) return canaryOf(rollout, instances) ? 0 : 1;
  const size = instances.filter(isStaying).length - pairs.length;
  return Math.max(1, Math.floor(size * BUDGET_SHARE));
}

async function releaseReplaced(tick: Tick, rollout: Rollout): Promise<void> {
  const instances = await tick.instances();
  for (const { old, fresh } of pairsIn(rollout, instances)) {
    if (isOutdated(fresh, rollout.stamp))
      await release(tick, fresh, `It was to replace ${nameOf(old)}, and the settings have changed again.`);
    else if (rollout.isProven && hasJoined(fresh, tick))
      await release(tick, old, `It is outdated, and ${nameOf(fresh)} has replaced it.`);
  }
  for (const instance of rollout.isProven ? toReplace(rollout, instances) : [])
    if (instance.state === "stopped") await release(tick, instance, "It is stopped, and outdated.");
}

/** A pool of one would pay for two machines until its next job, so the operator may trust the new one without it. */
async function offerSpare(tick: Tick, rollout: Rollout): Promise<void> {
  const instances = await tick.instances();
  const { canary, spare } = reservedFor(rollout, instances, tick);
  if (!canary || !spare || !hasJoined(canary, tick) || canary.idleSeconds < ASK_AFTER_IDLE_SECONDS) return;
  if (tick.picture.pool.settings.min_instances > 1 || instances.filter(isStaying).length > 2) return;
  await tick.ask(
    { kind: "destroy", instanceId: spare.id, cause: "unproven" },
    `It is outdated, and ${nameOf(canary)} is ready to replace it. Both bill until that one has done a job.`,
  );
}

function release(tick: Tick, { id }: Instance, reason: string): Promise<Answer | null> {
  return tick.ask({ kind: "destroy", instanceId: id, cause: "replaced" }, reason);
}

/** It is ready, and the queue lists it, if the queue lists any workers. */
function hasJoined({ state, workerAlive }: Instance, { reading }: Tick): boolean {
  return state === "running" && (!reading?.workers || workerAlive === true);
}

/** A machine that is only cordoned is not leaving. A drain that the picture lacks began in this tick. */
function isLeaving({ id, state }: Instance, { picture }: Tick): boolean {
  const drain = picture.drains.get(id);
  return state === "destroying" || (state === "draining" && (drain === undefined || isReleasing(drain)));
}
