import { type Clock, MINUTE_MS } from "@/server/core/clock";
import type { HostCondition, HostFault } from "@/sim/hosts/condition";
import { outbid } from "./bids";
import { conditionOf } from "./condition";
import { demandReply } from "./demand-api";
import { makeHosts, offerIdsOf } from "./hosts";
import { createRental, powerOff } from "./lifecycle";
import { DEFAULT_WORLD, type WorldOptions } from "./options";
import { advanceWorld } from "./physics";
import { emptyQueue, enqueue, idleProver } from "./queue";
import { Random } from "./random";
import { queueOfType, type Rental, type WorldState } from "./state";
import { VastApi } from "./vast-api/api";
import type { View } from "./vast-api/listing";
import { speak } from "./worker";

export interface WorldSetup extends Pick<View, "sshPortOf" | "realOutputOf"> {
  seed: number;
  clock: Pick<Clock, "now">;
  vastApiKey: string;
  options?: Partial<WorldOptions>;
  /** Carries on from a saved state, in place of a new one. */
  saved?: WorldState;
}

interface Arrival {
  inMinutes?: number;
  announced?: boolean;
  /** Puts the jobs in that type's own queue. */
  type?: string;
}

const FIRST_RENTAL_ID = 9001;

/** The marketplace, its hosts and the queue. It catches up with the clock whenever it is looked at. */
export class World {
  readonly options: WorldOptions;
  private readonly current: WorldState;
  private readonly clock: Pick<Clock, "now">;
  private readonly random: Random;
  private readonly vast: VastApi;

  constructor({ seed, clock, vastApiKey, options, saved, ...machines }: WorldSetup) {
    this.clock = clock;
    this.options = { ...DEFAULT_WORLD, ...options };
    this.random = new Random(seed, "market");
    this.current = saved ?? {
      nowMs: clock.now().getTime(),
      hosts: makeHosts(this.options.hosts, new Random(seed, "hosts")),
      rentals: [],
      destroyed: [],
      nextRentalId: FIRST_RENTAL_ID,
      queue: emptyQueue(),
      ownWorkers: [],
      sharedFault: null,
      creditDollars: this.options.creditDollars,
      dollarsBilled: 0,
      events: [],
      searchRows: { day: 0, used: 0 },
    };
    this.vast = new VastApi({ state: this.current, options: this.options, ...machines }, vastApiKey);
  }

  /** The world's real state, brought up to date. Tests and the sandbox may write to it. */
  get state(): WorldState {
    advanceWorld(this.current, this.options, this.random, this.clock.now().getTime());
    return this.current;
  }

  /** The instances that exist, and so bill. */
  get rentals(): Rental[] {
    return this.state.rentals;
  }

  /** The main queue's jobs that wait or are in a worker's hands. */
  get jobsLeft(): number {
    const { queue } = this.state;
    return queue.added - queue.completed;
  }

  /** How many calls broke vast.ai's rate limits. */
  get rateLimitedCalls(): number {
    return this.vast.rateLimited;
  }

  readonly handleVast = async (request: Request): Promise<Response> => {
    const body = await request.text();
    advanceWorld(this.current, this.options, this.random, this.clock.now().getTime());
    return this.vast.answer(request, body);
  };

  readonly handleDemand = async (): Promise<Response> => demandReply(this.state, this.options);

  /** Lets every worker make its due calls to the worker listener. */
  async letWorkersSpeak(fetcher: typeof fetch): Promise<void> {
    for (const rental of [...this.rentals]) await speak(this.state, this.options, rental, fetcher);
  }

  conditionOf(vastId: number): HostCondition | null {
    const rental = this.rentals.find(({ id }) => id === vastId);
    return rental ? conditionOf(this.current, this.options, rental) : null;
  }

  rental(vastId: number): Rental {
    const rental = this.rentals.find(({ id }) => id === vastId);
    if (!rental) throw new Error(`Instance ${vastId} does not exist`);
    return rental;
  }

  /** Adds work now, or later. Announced work shows in `upcoming` until it arrives. */
  addJobs(jobs: number, { inMinutes = 0, announced = false, type }: Arrival = {}): void {
    const { nowMs } = this.state;
    const queue = queueOfType(this.current, type);
    if (inMinutes <= 0) {
      enqueue(queue, jobs, nowMs);
      return;
    }
    queue.coming.push({ atMs: nowMs + inMinutes * MINUTE_MS, jobs, announced });
    queue.coming.sort((a, b) => a.atMs - b.atMs);
  }

  addOwnWorker(name: string, jobsPerHour: number): void {
    this.state.ownWorkers.push({ name, prover: idleProver(jobsPerHour) });
  }

  /** An instance that someone else made on the same account. It starts up and serves the queue like any other. */
  addForeignInstance(label: string | null): Rental {
    const { state } = this;
    const host = state.hosts.findLast(
      (free) => !free.taken && !state.rentals.some((rental) => rental.host === free),
    );
    if (!host) throw new Error("Every host is rented");
    const [offerId = 0] = offerIdsOf(host);
    return createRental(state, this.options, host, {
      offerId,
      label,
      image: "acme/other",
      env: {},
      onstart: "",
      diskGb: 250,
    });
  }

  /** Gives one container a fault, or with null cures it. */
  setFault(vastId: number, kind: HostFault | null): void {
    this.rental(vastId).fault = kind && { kind, sinceMs: this.current.nowMs };
  }

  /** Gives every container the same fault, as a broken tunnel would, or with null ends it. */
  setSharedFault(kind: HostFault | null): void {
    this.state.sharedFault = kind && { kind, sinceMs: this.current.nowMs };
  }

  /** Ends the processes in every container that is up, and says how many there were. vast.ai still shows them running. */
  killWorkers(): number {
    const up = this.rentals.filter((rental) => this.conditionOf(rental.id) !== null);
    for (const rental of up) this.setFault(rental.id, "killed");
    return up.length;
  }

  /** Another renter takes the GPU of a bid. It resumes once `host.taken` is false again. */
  outbid(vastId: number): void {
    outbid(this.state, this.rental(vastId));
  }

  /** The host stops the instance, although nobody asked. */
  stopUnasked(vastId: number): void {
    powerOff(this.state, this.rental(vastId));
  }
}
