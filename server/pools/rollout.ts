import { isDeepStrictEqual } from "node:util";
import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import { type Core, inPool, poolOf } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { isStaying } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import type { Fallback } from "@/server/health/brakes";
import { poolInstances } from "@/server/instances/lookup";
import { hasStamp, isOutdated, type Stamp, stampOf } from "@/server/instances/outdated";
import { isSameLaunch, type Launch, launchSchema, outdatesMachines } from "@/server/settings/launch";
import { poolNamed, readPools } from "@/server/settings/pools";
import { readSettings } from "@/server/settings/read";
import { noteFormerSecrets } from "@/server/settings/secrets";
import { changeSettings } from "@/server/settings/update";
import { fromReleased, type RolloutMemory, rolloutFact } from "./rollout-memory";

/** How a pool stands with the launch that its settings describe. */
export interface Rollout {
  launch: Launch;
  stamp: Stamp;
  /** A machine with this launch has worked. */
  isProven: boolean;
  memory: RolloutMemory;
  /** False when `memory` has taken in a change that is not stored yet. */
  isStored: boolean;
}

/** A machine, and the one that was rented to replace it. Both stay until the new one works. */
export interface Pair {
  old: Instance;
  fresh: Instance;
}

/** Reads the rollout of the core's pool, with any change of its settings taken in. */
export async function readRollout(core: Core, settings?: Launch): Promise<Rollout> {
  const launch = launchSchema.parse(settings ?? poolNamed(await readPools(core), poolOf(core)).settings);
  const stored = await rolloutFact.read(core);
  let memory = "seen" in stored ? stored : await fromReleased(core, stored, launch, await unstampedIds(core));
  const { seen, proven, previous } = memory;
  noteFormerSecrets(core.secrets, [seen ?? {}, proven ?? {}, previous ?? {}]);

  // A pool's first launch is no change, so it replaces no machine that was adopted before it.
  if (seen === null && launch.worker_image !== null) memory = { ...memory, seen: launch };
  else if (seen !== null && outdatesMachines(seen, launch))
    memory = { ...memory, ...(await afresh(core)), seen: launch, previous: proven ? previous : seen };
  const stamp = stampOf(core.installation, launch);
  return { launch, stamp, isProven: isSameLaunch(proven, launch), memory, isStored: memory === stored };
}

/**
 * Registers the secrets that this machine may print, which a new replica may not know yet. It may have been launched
 * with settings that have changed since.
 */
export async function noteSecretsOf(core: Core, { pool }: Pick<Instance, "pool">): Promise<void> {
  await readRollout(inPool(core, pool), await readSettings(inPool(core, pool)));
}

/** Stores a change of the settings, and whatever `change` adds to it. It reads the settings afresh, under the lock. */
export function updateRollout(
  core: Core,
  change: (rollout: Rollout, tx: Core) => Promise<Partial<RolloutMemory>> = async () => ({}),
): Promise<Rollout> {
  return withFleetLock(core, async (tx) => {
    const rollout = await readRollout(tx);
    const memory = { ...rollout.memory, ...(await change(rollout, tx)) };
    if (rollout.isStored && isDeepStrictEqual(memory, rollout.memory)) return rollout;
    await rolloutFact.write(tx, memory);
    tx.signals.changed();
    return readRollout(tx, rollout.launch);
  });
}

/** Tries a failed launch again, and lets the outdated machines that were left alone be replaced. */
export async function resumeRollout(core: Core): Promise<void> {
  await updateRollout(core, async (rollout, tx) => {
    if (rollout.memory.failure === null && leftAlone(rollout, await poolInstances(tx)).length === 0)
      throw new Problem(409, "not_stopped", "No rollout is stopped.");
    tx.signals.nudge("reconcile");
    return afresh(tx);
  });
}

/** The launch that going back would return to. */
export function launchBefore({ isProven, memory }: Rollout): Launch | null {
  return isProven ? memory.previous : (memory.proven ?? memory.previous);
}

/** Puts the launch's settings back as they were, secrets included. From there on it is a change like any other. */
export function goBack(core: Core, actor: Actor): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const rollout = await updateRollout(tx);
    const before = launchBefore(rollout);
    if (!before) throw new Problem(409, "no_earlier_launch", "There are no earlier settings to go back to.");
    const differs = ([key, value]: [string, unknown]): boolean =>
      !isDeepStrictEqual(value, rollout.launch[key as keyof Launch]);
    const set = Object.fromEntries(Object.entries(before).filter(differs));
    // A pool that gets an image of its own stops inheriting the rest, so it needs all of them.
    const needsAll = poolOf(tx) !== DEFAULT_POOL && "worker_image" in set;
    await changeSettings(tx, [{ pool: poolOf(tx), set: needsAll ? before : set }], actor);
  });
}

async function afresh(core: Core): Promise<Partial<RolloutMemory>> {
  const { _max } = await core.db.instance.aggregate({ _max: { id: true } });
  return { afterInstanceId: _max.id ?? 0, unstampedIds: await unstampedIds(core), failure: null };
}

async function unstampedIds(core: Core): Promise<number[]> {
  return (await poolInstances(core)).flatMap(({ id, launchDigest }) => (launchDigest === null ? id : []));
}

/** The outdated machines that were adopted or came through an upgrade, with no change of the launch since. */
export function leftAlone({ stamp, memory }: Rollout, instances: readonly Instance[]): Instance[] {
  return instances.filter(
    (each) => isOutdated(each, stamp) && each.launchDigest === null && !memory.unstampedIds.includes(each.id),
  );
}

/** The outdated machines that are to be replaced. A trial rental ends by itself. */
export function toReplace(rollout: Rollout, instances: readonly Instance[]): Instance[] {
  const spared = new Set(leftAlone(rollout, instances));
  return instances.filter(
    (each) => isOutdated(each, rollout.stamp) && !spared.has(each) && each.trialDollars === null,
  );
}

export function pairsIn({ stamp }: Rollout, instances: readonly Instance[]): Pair[] {
  const staying = new Map<number | null, Instance>(
    instances.filter(isStaying).map((each) => [each.id, each]),
  );
  return [...staying.values()].flatMap((fresh) => {
    const old = staying.get(fresh.replacesId);
    return old && (isOutdated(old, stamp) || isOutdated(fresh, stamp)) ? { old, fresh } : [];
  });
}

/** Whether this machine was rented with the launch since it was last set or resumed. */
export function triesLaunch({ stamp, memory }: Rollout, instance: Instance): boolean {
  return instance.id > memory.afterInstanceId && instance.rentedBy !== null && hasStamp(instance, stamp);
}

/** The one machine that is staked on a launch until it has worked. */
export function canaryOf(rollout: Rollout, instances: readonly Instance[]): Instance | undefined {
  return rollout.isProven
    ? undefined
    : instances.find((each) => isStaying(each) && triesLaunch(rollout, each));
}

/** The last launch that worked. Until one has, there is nothing safer than the pool's own. */
function safeLaunch({ launch, memory }: Rollout): Launch {
  return memory.proven ?? launch;
}

export function fallbackOf({ isProven, memory: { proven, afterInstanceId } }: Rollout): Fallback | null {
  return proven && !isProven ? { image: proven.worker_image, afterInstanceId } : null;
}

/** The launch for the pool's next rental. */
export function launchToRent(rollout: Rollout, instances: readonly Instance[]): Launch {
  const mayTry = rollout.memory.failure === null && canaryOf(rollout, instances) === undefined;
  return mayTry ? rollout.launch : safeLaunch(rollout);
}

/** The launch that an unsent rental was admitted with, or the safe one if the settings have moved on since. */
export async function launchToSend(core: Core, rental: Instance): Promise<Launch> {
  const rollout = await readRollout(inPool(core, rental.pool));
  return hasStamp(rental, rollout.stamp) ? rollout.launch : safeLaunch(rollout);
}
