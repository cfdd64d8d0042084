import { MINUTE_MS } from "@/server/core/clock";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Settings } from "@/server/settings/schema";
import type { Queue } from "@/sim/world/queue";
import { queueOfType, type Rental } from "@/sim/world/state";
import type { World } from "@/sim/world/world";

/** A pool as the operator has set it up. One beside the default serves the job type of its own name. */
export interface PoolPlan {
  name: string;
  priority: number;
  /** Its own cap, under the fleet's. */
  maxInstances?: number;
}

/** What one reading of the queue told the product. Null for a reading that failed. */
export type Reading = { pending: number; heldById: Map<number, number>; emptyTwice: Set<number> } | null;

export interface DemandBody {
  pending: number;
  running?: number;
  oldest_pending_seconds?: number | null;
  workers?: { id: string; running: number }[];
  queue?: { type: string; pending: number }[];
}

/** For how long after work was left waiting the product may still take it to be blocked. */
const BLOCKED_MEMORY_MS = 20 * MINUTE_MS;

/** The world's record of one pool: its queue, its rentals, and what the product was told of them. */
export class PoolBooks {
  /** All that the product's present picture may rest on: the last that it surely stored, and all since. */
  readings: Reading[] = [];
  /** The latest good readings. One that `hidWork` showed an empty queue while jobs waited. */
  pendingSeen: { atMs: number; pending: number; hidWork: boolean }[] = [];
  /** When a ready machine last left waiting work alone. */
  workLeftAtMs = Number.NEGATIVE_INFINITY;
  /** When machines were destroyed as surplus with a job in hand. */
  readonly cutShortAtMs = new Set<number>();
  /** The product has had time to see one of its machines finish a job, with the launch that was then set. */
  hasAProvenLaunch = false;
  readonly jobType: string | undefined;
  readonly queue: Queue;
  private emptyBefore = new Set<number>();

  constructor(
    readonly plan: PoolPlan,
    private readonly world: World,
    private readonly fleet: Record<"ours" | "tracked" | "everRented", Rental[]> & { pageFromMs: number },
  ) {
    this.jobType = plan.name === DEFAULT_POOL ? undefined : plan.name;
    this.queue = queueOfType(world.state, this.jobType);
  }

  readonly has = (rental: Rental | undefined): boolean => rental?.env.JOB_TYPE === this.jobType;

  get ours(): Rental[] {
    return this.fleet.ours.filter(this.has);
  }

  get tracked(): Rental[] {
    return this.fleet.tracked.filter(this.has);
  }

  get everRented(): Rental[] {
    return this.fleet.everRented.filter(this.has);
  }

  /** Jobs that wait or are in a worker's hands. */
  get jobsLeft(): number {
    return this.queue.added - this.queue.completed;
  }

  get workMayBeBlocked(): boolean {
    return this.fleet.pageFromMs - this.workLeftAtMs < BLOCKED_MEMORY_MS;
  }

  /** No other pool inherits the default's minimum. */
  minInstances(settings: Settings): number {
    return this.jobType === undefined ? settings.min_instances : 0;
  }

  noteReading(body: DemandBody | null): void {
    if (!body) {
      this.readings.push(null);
      return;
    }
    const { state, options } = this.world;
    const ids = this.ours.map(({ id }) => id);
    const others = new Set(this.fleet.ours.flatMap((rental) => (this.has(rental) ? [] : rental.id)));
    const workers = body.workers?.map(({ id, running }) => [Number(id.slice(2)), running] as const);
    const heldById = new Map(workers?.filter(([id]) => !others.has(id)));
    const empty = new Set(ids.filter((id) => !heldById.get(id)));
    // The main queue's row comes first.
    const { pending } = body.queue?.find(({ type }) => type === (this.jobType ?? type)) ?? body;
    const emptyTwice = new Set([...empty].filter((id) => this.emptyBefore.has(id)));
    this.readings.push({ pending, heldById, emptyTwice });
    this.emptyBefore = empty;

    // A frozen reply with no age cannot be told from an honest one that shows every machine leaving the work.
    const passesForHonest = options.demandFault === "frozen" && body.oldest_pending_seconds === undefined;
    if (passesForHonest && pending > 0 && !body.running) this.workLeftAtMs = state.nowMs;
    const hidWork = pending === 0 && this.queue.waiting.length > 0;
    this.pendingSeen.push({ atMs: state.nowMs, pending, hidWork });
  }
}
