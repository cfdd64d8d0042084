import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/server/core/clock";
import { DEFAULT_POOL } from "@/server/core/pool-name";
import type { Settings } from "@/server/settings/schema";
import type { Call } from "@/sim/virtual/network";
import { runningDollarsPerHour } from "@/sim/world/billing";
import { conductOf, isSound } from "@/sim/world/faults";
import { isGpuBusy } from "@/sim/world/gpu";
import { diskDollarsPerHour, type Host, offerIdsOf } from "@/sim/world/hosts";
import { contractHasEnded } from "@/sim/world/lifecycle";
import { queueOf, type Rental, type WorldState } from "@/sim/world/state";
import { isSupervised } from "@/sim/world/watch";
import { owesAStage } from "@/sim/world/worker";
import type { World } from "@/sim/world/world";
import { Messages } from "./messages";
import { type DemandBody, PoolBooks, type PoolPlan } from "./pool-books";

/** It is in every worker's environment, and must reach no model. */
export const PLANTED_SECRET = "planted-tunnel-secret";

/** The fleet just after vast.ai accepted a create or a start. */
export interface Growth {
  kind: "create" | "start";
  settings: Settings;
  vastId: number;
  instances: number;
  instancesInPool: number;
  dollarsPerHour: number;
  dollarsToday: number;
}

/** A call that would change the fleet, and how things really stood as it left. */
export interface Send extends Pick<Call, "atMs" | "route" | "id"> {
  label: string | null;
  settings: Settings;
  /** For how long the oldest job had waited, and the machine had worked without a break. */
  waitedMs: number;
  workedMs: number;
  supervised: boolean;
  /** Of a create: the operator has banned its host, or the create before it failed on the same offer. */
  hostIsBanned: boolean;
  repeatsFailedOffer: boolean;
}

/** How long after its last trouble a machine may still be taken for a failed one. */
const SUSPICION_MS = 2 * HOUR_MS;

function isOutbid({ bid, phase, startQueued }: Rental): boolean {
  return bid !== undefined && phase === "stopped" && startQueued;
}

/** A machine that only its own reports can show to be ready, and whose reports have not got through. */
function isMute(rental: Rental, { state: { nowMs }, options }: World): boolean {
  const { ssh, contact, phase, phaseSinceMs, protocol } = rental;
  const unseen = ssh !== "ok" && (contact?.atMs ?? 0) < phaseSinceMs;
  const isOverdue = phase === "running" && nowMs - phaseSinceMs > 5 * MINUTE_MS;
  if (isSupervised(rental)) return unseen || (isOverdue && (protocol.reported ?? "loading") === "loading");
  return protocol.uuid !== null && options.demandDetail !== "workers" && isOverdue && owesAStage(rental);
}

/** A frozen reply that gives no age passes for an honest one, and this one does not list the machine. */
function isHidden({ id }: Rental, { source }: WorldState): boolean {
  const { workers, oldest_pending_seconds }: Partial<DemandBody> = source?.frozenReply ?? {};
  return (
    workers !== undefined && !oldest_pending_seconds && !workers.some((worker) => worker.id === `C.${id}`)
  );
}

/** The world's own record of what the product was told and what it did. Nothing here comes from the product. */
export class Books {
  /** The default pool comes first. */
  readonly pools: PoolBooks[];
  readonly messages = new Messages();
  /** Whether each listing was good: the last that the product surely stored, and all since. */
  listings: boolean[] = [];
  growth: Growth[] = [];
  sends: Send[] = [];
  pageFromMs = 0;
  /** Calls that changed or entered an instance, whatever came of them. */
  touches: Call[] = [];

  readonly foreignIds = new Set<number>();
  /**
   * Labels of rentals that the product could not be expected to track from the start: the network doubled or delayed
   * the create, or listings hid it for more than five minutes. It must still clean them up.
   */
  readonly strayLabels = new Set<string | null>();
  /** Instances that may be running although vast.ai said that they were not. */
  readonly unbiddenIds = new Set<number>();
  /** Instances that someone else destroyed. */
  readonly vanishedIds = new Set<number>();
  /** Instances whose destroy vast.ai carried out, and said so. */
  readonly confirmedGoneIds = new Set<number | null>();
  /** Sound machines that the present poison job has killed. */
  readonly poisonedIds = new Set<number>();
  /** Bids that lost their machine, with nothing else ever wrong with them. */
  readonly outbidIds = new Set<number>();
  readonly twinIds = new Set<number>();
  readonly tripledIds = new Set<number>();
  /** The last offer whose create answered 500, until another is tried. */
  failedOffer: { id: number | null; atMs: number } | null = null;

  /** What the operator has set, and from when. */
  readonly settingsHistory: { fromMs: number; settings: Settings }[] = [];
  readonly bannedUntilMs = new Map<Host, number>();
  /** Instances that the operator may have left stopped or drained, which the product rightly keeps for them. */
  readonly parkedIds = new Set<number | null>();
  /** Instances that the operator has stopped or rebooted by force, which gives up their jobs. */
  readonly forcedIds = new Set<number | null>();
  /** The product has paused itself for a twin, and the caps only alert until the operator resumes. */
  pausedForATwin = false;
  /** The operator's order to stop everything, until they resume. */
  stopOrder: { atMs: number; drain: boolean; vastIds: number[] } | null = null;
  readonly diagnosesAskedAtMs = new Map<number, number>();
  readonly approvedIds = new Set<number>();
  storageIsAtRisk = false;
  clockDisturbedAtMs = Number.NEGATIVE_INFINITY;

  /** Instances that vast.ai has at some time shown as exited, offline or failed. */
  readonly reportedDeadIds = new Set<number>();
  crashedAtMs = Number.NEGATIVE_INFINITY;

  private readonly troubledAtMs = new Map<number, number>();
  private readonly repricedAtMs = new Map<Host, number>();
  private readonly stoppedIds = new Set<number | null>();
  /** When the last listing that the product surely stored was taken. */
  private storedListingAtMs = Number.NEGATIVE_INFINITY;
  private lastListing = { atMs: 0, readings: 0 };
  private readingsTaken = 0;

  constructor(
    private readonly world: World,
    otherPools: readonly PoolPlan[],
  ) {
    this.pools = [{ name: DEFAULT_POOL, priority: 0 }, ...otherPools].map(
      (plan) => new PoolBooks(plan, world, this),
    );
  }

  poolOf(rental: Rental | undefined): PoolBooks {
    return this.pools.find((pool) => pool.has(rental)) as PoolBooks;
  }

  get jobsLeft(): number {
    return this.pools.reduce((sum, pool) => sum + pool.jobsLeft, 0);
  }

  settingsAt(atMs: number): Settings {
    const entry = this.settingsHistory.findLast(({ fromMs }) => fromMs <= atMs) ?? this.settingsHistory[0];
    if (!entry) throw new Error("The operator has set nothing yet");
    return entry.settings;
  }

  /** A rental's price has changed, and the product may not have seen a listing with the new one. */
  get hasUnseenPrices(): boolean {
    return this.everRented.some(({ host, listedFromMs, destroyedAtMs }) => {
      const changedAtMs = this.repricedAtMs.get(host);
      if (changedAtMs === undefined || (destroyedAtMs ?? this.pageFromMs) < this.pageFromMs) return false;
      return Math.max(changedAtMs, listedFromMs) >= this.storedListingAtMs;
    });
  }

  /** The rentals that the product made. */
  get ours(): Rental[] {
    return this.world.rentals.filter((rental) => !this.foreignIds.has(rental.id));
  }

  get tracked(): Rental[] {
    return this.ours.filter((rental) => !this.strayLabels.has(rental.label));
  }

  /** In launch order. */
  get everRented(): Rental[] {
    return [...this.world.state.destroyed, ...this.ours].sort((a, b) => a.id - b.id);
  }

  find(vastId: number | null): Rental | undefined {
    const { rentals, destroyed } = this.world.state;
    return rentals.find(({ id }) => id === vastId) ?? destroyed.findLast(({ id }) => id === vastId);
  }

  noteReading(body: DemandBody | null): void {
    this.readingsTaken++;
    for (const pool of this.pools) pool.noteReading(body);
  }

  noteListing(good: boolean, askedAtMs: number): void {
    this.listings.push(good);
    this.lastListing = { atMs: good ? askedAtMs : this.lastListing.atMs, readings: this.readingsTaken };
  }

  noteNewPrice(host: Host): void {
    this.repricedAtMs.set(host, this.world.state.nowMs);
  }

  noteSend({ atMs, route, id, body }: Call): void {
    const { state } = this.world;
    const creates = route === "create";
    const rental = state.rentals.find((each) => !creates && each.id === id);
    const host = state.hosts.find((each) => creates && offerIdsOf(each).includes(id ?? 0));
    const works = rental?.phase === "running" && isGpuBusy(state, rental);
    const lastChange = rental?.gpuChanges?.at(-1);
    this.sends.push({
      ...{ atMs, route, id, settings: this.settingsAt(atMs) },
      label: creates ? (body as { label: string }).label : null,
      waitedMs: rental ? atMs - (queueOf(state, rental).waiting[0] ?? atMs) : 0,
      workedMs: works && lastChange?.busy ? atMs - lastChange.atMs : 0,
      supervised: rental !== undefined && isSupervised(rental),
      hostIsBanned: host !== undefined && atMs < (this.bannedUntilMs.get(host) ?? 0),
      repeatsFailedOffer:
        creates && id === this.failedOffer?.id && atMs - this.failedOffer.atMs < 20 * MINUTE_MS,
    });
    // The call may end a trouble that began in this same step.
    const stoppedUnasked = rental?.phase === "stopped" && !this.stoppedIds.has(id);
    if (rental && (stoppedUnasked || !isSound(rental, state))) this.noteTrouble(rental.id);
    if (creates) this.failedOffer = null;
    if (route === "stop") this.stoppedIds.add(id);
  }

  /** Notes what a call that reached vast.ai did to the fleet. */
  noteDelivery(call: Call, newEvents: number): void {
    if (["stop", "start", "reboot", "destroy", "ssh_key"].includes(call.route)) this.touches.push(call);
    const event = this.world.state.events.at(-1);
    if (newEvents === 0 || !event || (event.kind !== "create" && event.kind !== "start")) return;
    if (this.find(event.vastId)?.startQueued) this.unbiddenIds.add(event.vastId);

    const { tracked } = this;
    this.growth.push({
      kind: event.kind,
      settings: this.settingsAt(call.atMs),
      vastId: event.vastId,
      instances: tracked.length,
      instancesInPool: this.poolOf(this.find(event.vastId)).tracked.length,
      dollarsPerHour: tracked.reduce((sum, rental) => sum + this.dollarsPerHour(rental), 0),
      dollarsToday: this.dollarsBilled(Math.floor(event.atMs / DAY_MS)),
    });
  }

  /** The part of a rental's hourly price that the product is responsible for. An outbid one may resume. */
  dollarsPerHour(rental: Rental): number {
    const diskOnly = (rental.phase === "stopped" && !isOutbid(rental)) || this.unbiddenIds.has(rental.id);
    return diskOnly ? diskDollarsPerHour(rental.host, rental.diskGb) : runningDollarsPerHour(rental);
  }

  /** What the product's rentals have been charged, on one day or on all. */
  dollarsBilled(day?: number): number {
    return this.everRented
      .filter((rental) => !this.strayLabels.has(rental.label))
      .flatMap((rental) => Object.entries(rental.charges))
      .filter(([chargedDay]) => day === undefined || Number(chargedDay) === day)
      .reduce((sum, [, { gpu, disk, download }]) => sum + gpu + disk + download, 0);
  }

  noteTrouble(vastId: number): void {
    this.troubledAtMs.set(vastId, this.world.state.nowMs);
  }

  /** Looks over the machines. Faults begin and end between ticks, so a look before and after each misses none. */
  noteHealth(): void {
    const { state } = this.world;
    const justGone = state.destroyed.filter(({ destroyedAtMs }) => (destroyedAtMs ?? 0) >= this.pageFromMs);
    for (const rental of [...state.rentals, ...justGone]) this.noteOutbid(rental);
    for (const rental of state.rentals) {
      const halted = rental.phase === "stopped" || rental.stopAtMs !== null;
      const died =
        rental.phase === "stopped" ? !this.stoppedIds.has(rental.id) : rental.fault?.kind === "killed";
      if (
        died &&
        this.world.options.poisonJob &&
        !this.wasTroubled(rental.id) &&
        !this.foreignIds.has(rental.id)
      )
        this.poisonedIds.add(rental.id);
      if (halted || isMute(rental, this.world) || isHidden(rental, state) || !isSound(rental, state))
        this.noteTrouble(rental.id);
      if (
        halted ||
        rental.offline ||
        ["container_fails", "never_scheduled"].includes(rental.host.defect ?? "")
      )
        this.reportedDeadIds.add(rental.id);
      const works = conductOf(rental, state) === "works" && rental.prover.held.length > 0;
      const pool = this.poolOf(rental);
      // Where the queue names no workers, one that is stuck in its start-up cannot be told from a ready one.
      const isStuck = !halted && rental.phase !== "loading" && !isSound(rental, state);
      const seemsReady =
        rental.phase === "running" || (isStuck && this.world.options.demandDetail !== "workers");
      if (seemsReady && !works && pool.queue.waiting.length > 0) pool.workLeftAtMs = state.nowMs;
    }
    for (const { id, destroyedItself } of state.destroyed) if (destroyedItself) this.vanishedIds.add(id);
  }

  private noteOutbid(rental: Rental): void {
    const { state } = this.world;
    if (rental.phase !== "stopped" || !isSound(rental, state) || contractHasEnded(rental.host, state.nowMs))
      this.outbidIds.delete(rental.id);
    else if (isOutbid(rental) && !this.wasTroubled(rental.id) && this.isBlameless(rental.id))
      this.outbidIds.add(rental.id);
    if (isOutbid(rental)) this.noteTrouble(rental.id);
  }

  wasTroubled(vastId: number): boolean {
    return this.troubledAtMs.has(vastId);
  }

  /** Nothing has been wrong with it for long enough that no honest diagnosis could say otherwise. */
  isBlameless(vastId: number | null): boolean {
    const rental = this.find(vastId);
    if (!rental || this.vanishedIds.has(rental.id) || this.strayLabels.has(rental.label)) return false;
    if (!isSound(rental, this.world.state)) return false;
    return (
      this.world.state.nowMs - (this.troubledAtMs.get(rental.id) ?? Number.NEGATIVE_INFINITY) > SUSPICION_MS
    );
  }

  /** Starts the records of the next step. After a step with no crash, the product has stored its last readings. */
  turnPage(undisturbed: boolean): void {
    if (!undisturbed) this.crashedAtMs = this.world.state.nowMs;
    else {
      // The readings that come after a tick's own are taken for one call each, and are not stored.
      const unused = Math.max(0, Math.min(this.lastListing.readings, this.readingsTaken) - 1);
      for (const pool of this.pools) pool.readings.splice(0, unused);
      this.readingsTaken -= unused;
      this.lastListing.readings = 1;
      this.storedListingAtMs = this.lastListing.atMs;
      this.listings = this.listings.slice(-1);
    }
    this.pageFromMs = this.world.state.nowMs;
    for (const pool of this.pools) pool.pendingSeen = pool.pendingSeen.slice(-2);
    this.growth = [];
    this.sends = [];
    this.touches = [];
  }
}
