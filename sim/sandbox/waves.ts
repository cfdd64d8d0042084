import { SECOND_MS } from "@/server/core/clock";
import type { World } from "@/sim/world/world";

export const OPENING_JOBS = 59;

const LATER_WAVES = [36, 84, 22, 59, 110, 47];

/** The next wave comes once the fleet has been empty for `REST_MS`, or the queue for `LONGEST_LULL_MS`. */
const REST_MS = 45 * SECOND_MS;
const LONGEST_LULL_MS = 150 * SECOND_MS;

/** How long a replay of the first wave waits for the previous wave's machines to be released. */
const LONGEST_CLEARING_MS = 30 * SECOND_MS;

/** Sends work to the sandbox's queue, a wave at a time, each after the last has been served. */
export class Waves {
  private visited: boolean;
  private replaying = false;
  private laterWaves = 0;
  private workLastSeenMs: number;
  private machineLastSeenMs: number;

  constructor(private readonly world: World) {
    this.workLastSeenMs = this.machineLastSeenMs = world.state.nowMs;
    // A saved world's jobs may be an operator's own, so do not replay the first wave, which would discard
    // them.
    this.visited = world.jobsLeft > 0;
    if (world.jobsLeft === 0 && world.rentals.length === 0) world.addJobs(OPENING_JOBS);
  }

  /** Adds an operator's own jobs. They are already watching, so the first wave is not replayed. */
  add(jobs: number): void {
    this.visited = true;
    this.world.addJobs(jobs);
  }

  /** Replays the first wave if need be, so that the first visitor sees work waiting and no worker yet. */
  visit(): void {
    if (this.visited) return;
    this.visited = true;
    const { queue, rentals, nowMs } = this.world.state;
    if (queue.waiting.length >= OPENING_JOBS && rentals.every((rental) => rental.phase !== "running")) {
      for (const rental of rentals) if (rental.phase === "benchmark") rental.progressMs = 0;
      return;
    }
    queue.added -= queue.waiting.splice(0).length;
    this.replaying = true;
    this.workLastSeenMs = nowMs;
  }

  /** Adds the next wave when it is due. */
  step(): void {
    const { nowMs, rentals } = this.world.state;
    if (this.world.jobsLeft > 0) this.workLastSeenMs = nowMs;
    if (rentals.some((rental) => rental.phase !== "stopped")) this.machineLastSeenMs = nowMs;

    const [restMs, longestMs] = this.replaying ? [1, LONGEST_CLEARING_MS] : [REST_MS, LONGEST_LULL_MS];
    const quietMs = nowMs - Math.max(this.workLastSeenMs, this.machineLastSeenMs);
    if (quietMs < restMs && nowMs - this.workLastSeenMs < longestMs) return;
    this.world.addJobs(this.nextSize());
    this.replaying = false;
  }

  private nextSize(): number {
    if (!this.visited || this.replaying) return OPENING_JOBS;
    return LATER_WAVES[this.laterWaves++ % LATER_WAVES.length] ?? OPENING_JOBS;
  }
}
