import { isDeepStrictEqual } from "node:util";
import type { Settings } from "@/server/settings/schema";
import type { Rental } from "@/sim/world/state";
import { hasAlert, mayAct, type PoolStep } from "./step";

const STARTING = ["unconfirmed", "loading", "parameters", "benchmark"];

/** What the operator changes of a launch. */
function launchOf({ worker_image, worker_env }: Settings): unknown {
  return [worker_image, worker_env.PASSWORD];
}

function isCurrent({ image, env }: Rental, settings: Settings): boolean {
  return isDeepStrictEqual([image, env.PASSWORD], launchOf(settings));
}

/** The one machine that waits to prove a new launch with its first job, while an outdated one stays in service. */
export function waitingCanary(step: PoolStep): Rental | undefined {
  const { pool, settings, records } = step;
  const stays = ({ id }: Rental): boolean =>
    records.some(({ vastId, state }) => vastId === id && [...STARTING, "running"].includes(state));
  const isAwaited = pool.tracked.some((rental) => !isCurrent(rental, settings) && stays(rental));
  if (!isAwaited || hasAlert(step, "rollout_stopped")) return undefined;
  const current = pool.tracked.filter((rental) => isCurrent(rental, settings));
  return current.every(({ prover }) => prover.completed === 0) ? current[0] : undefined;
}

/** Machines follow their settings, and a launch that has never worked is staked on one machine at a time. */
export function* followsTheLaunch(step: PoolStep): Iterable<string> {
  const { pool, records, settings } = step;
  yield* stakesOneMachine(step);
  yield* replacesTheOutdated(step);

  const hasWorked = ({ id, prover }: Rental): boolean =>
    prover.completed > 0 && records.some(({ vastId, state }) => vastId === id && state === "running");
  const witness = pool.tracked.find((rental) => isCurrent(rental, settings) && hasWorked(rental));
  if (witness && step.isOnlyFault() && step.hasLasted(`${witness.id} works`, 0)) pool.hasAProvenLaunch = true;
}

function* stakesOneMachine({ books, pool, records, settings, world }: PoolStep): Iterable<string> {
  // With no word from the queue or a supervisor, a container that is up passes for proof of its launch.
  if (world.options.demandDetail !== "workers" && settings.worker_command === null) return;
  if (!pool.hasAProvenLaunch || books.growth.length === 0) return;
  const withLaunch = pool.everRented.filter((rental) => isCurrent(rental, settings));
  if (withLaunch.some(({ warm }) => warm)) return;
  const history = books.settingsHistory;
  const lastOther = history.findLastIndex(
    (each) => !isDeepStrictEqual(launchOf(each.settings), launchOf(settings)),
  );
  const setAtMs = history[lastOther + 1]?.fromMs ?? 0;
  const staked = pool.tracked.filter(
    (rental) =>
      withLaunch.includes(rental) &&
      rental.createdAtMs > setAtMs &&
      records.some(({ vastId, state }) => vastId === rental.id && STARTING.includes(state)),
  );
  if (staked.length > 1)
    yield `${staked.map(({ id }) => id).join(" and ")} both try a launch that has never worked`;
}

function* replacesTheOutdated(step: PoolStep): Iterable<string> {
  const { books, pool, settings } = step;
  const isExplained =
    hasAlert(step, "rollout_stopped") || hasAlert(step, "rollout_held") || step.waitsForApproval;
  // A new launch is proved by a job.
  if (!step.isOnlyFault() || !mayAct(step) || step.hasModel || isExplained || pool.jobsLeft === 0) return;
  const outdated = pool.tracked.filter(
    (rental) => !isCurrent(rental, settings) && rental.phase === "running" && !books.parkedIds.has(rental.id),
  );
  // Anything that happens to the pool's machines is progress.
  const standing = pool.ours.map(({ id, phase }) => `${id} ${phase}`).join();
  if (outdated.length > 0 && step.hasLasted(`outdated among ${standing}`, 50 + settings.startup_minutes))
    yield `${outdated.map(({ id }) => id).join(", ")} keep an outdated launch, and no alert says why`;
}
