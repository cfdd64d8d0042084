import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import { isGpuBusy } from "@/sim/world/gpu";
import type { Rental } from "@/sim/world/state";
import { waitingCanary } from "./launch-rules";
import { hasAlert, mayAct, type PoolStep } from "./step";

/** Time to see that a GPU is idle, to drain the machine and to see that it is empty. */
const RELEASE_MINUTES = 20;

/** A machine that does nothing does not bill for long, whatever the queue can tell of its workers. */
export function* nothingIdles(step: PoolStep): Iterable<string> {
  const { settings, world, pool } = step;
  const { waiting, blocked } = pool.queue;
  if (!step.isOnlyFault("work that no worker can take")) return;
  // Where only the GPU shows a job, one may have run in a long gap between ticks, so idle time starts afresh.
  const isLongGap = step.toMs - step.fromMs > Math.max(5 * MINUTE_MS, 2 * settings.tick_seconds * SECOND_MS);
  if (world.options.demandDetail === "pending" && isLongGap) return;
  const idle = pool.tracked.filter((rental) => isLeftIdle(rental, step) && rental !== waitingCanary(step));
  const idleFor = (why: string, minutes: number): number =>
    idle.filter(({ id }) => step.hasLasted(`${id} ${why}`, minutes)).length;
  // The agent may ask for a larger fleet.
  const isPlanners = mayAct(step) && !step.hasModel && settings.max_idle_minutes !== null;
  const patienceMinutes = (settings.max_idle_minutes ?? 0) + RELEASE_MINUTES + settings.tick_seconds / 15;

  // A job that is counted, and that no GPU shows, may be on any machine.
  const hidesAJob =
    world.options.demandDetail !== "workers" &&
    world.rentals.some((rental) => rental.prover.held.length > 0 && !isGpuBusy(world.state, rental));

  if (waiting.length === 0 && isPlanners && !hidesAJob) {
    const minimum = pool.minInstances(settings);
    const count = idleFor(`has no work under a minimum of ${minimum}`, patienceMinutes);
    if (count > minimum) yield `${count} machines stay idle with no work waiting`;
  }
  if (waiting.length > 0 && blocked) {
    if (idleFor("leaves work", 30) > 0 && !hasAlert(step, "blocked"))
      yield "idle machines leave the waiting work, and no alert says that it is blocked";
    const count = isPlanners ? idleFor("is not needed", 30 + patienceMinutes) : 0;
    if (count > Math.max(1, pool.minInstances(settings))) yield `${count} machines are kept for blocked work`;
  }
}

function isLeftIdle(rental: Rental, { books, records, world }: PoolStep): boolean {
  const ready = rental.phase === "running" && books.isBlameless(rental.id);
  const record = records.find(({ vastId }) => vastId === rental.id);
  const lastChangeMs = rental.gpuChanges?.at(-1)?.atMs ?? 0;
  const idle = !isGpuBusy(world.state, rental) && lastChangeMs <= books.pageFromMs;
  return ready && idle && !books.parkedIds.has(rental.id) && record?.heldBy === null;
}
