import {
  BID_MEMORY_HOURS,
  type PastBid,
  type RentalType,
  type Terms,
  waysToRent,
} from "@/server/planner/bids";
import type { Candidate, Demand, Hardware, Machine, PastRental, Snapshot } from "@/server/planner/types";
import { SEARCH_ROWS } from "@/server/providers/vast/search";
import type { Host } from "../market";
import { noticeMinutes } from "../scenario";
import type { Rental, World } from "../world";

/** A live installation's limits on a search: its size, when it is repeated, and when it is too old to use. */
const SEARCH = { rows: SEARCH_ROWS, freshMinutes: 10, usableMinutes: 60 };
const HISTORY_LENGTH = 300;
const START_REFUSED_MINUTES = 30;

const PHASES = {
  starting: "starting",
  restarting: "starting",
  running: "ready",
  stopped: "stopped",
  gone: "leaving",
} as const;

/**
 * Shows the planner only what it would know live. A host's speed is hidden until it runs, and a rental that will
 * never start looks like any other until it is dropped.
 */
export class PlannerView {
  private hosts = new Map<number, Host>();
  private offers: (Candidate & Terms)[] = [];
  private searchedAt = Number.NEGATIVE_INFINITY;
  private history: PastRental[] = [];
  private historyKey = "";
  private readonly refusedAt = new Map<number, number>();
  private readonly completedBy: number[] = [];

  constructor(
    readonly world: World,
    private readonly rentalType: RentalType = "on_demand",
  ) {}

  read(): Pick<Snapshot, "demand" | "machines" | "offers" | "history"> {
    const { world } = this;
    if (world.minute - this.searchedAt >= SEARCH.usableMinutes && this.offers.length > 0) this.offers = [];
    const machines = world.fleet.map((rental) => this.machine(rental));
    return { demand: this.demand(), machines, offers: this.offers, history: this.pastRentals() };
  }

  /** Searches again only if the last search is old or has too few offers left. */
  search(atLeast = 1): (Candidate & Terms)[] {
    const { world } = this;
    if (
      world.minute - this.searchedAt >= SEARCH.freshMinutes ||
      this.hosts.size < atLeast ||
      this.offers.length === 0
    ) {
      const bids = this.rentalType !== "on_demand";
      this.hosts = new Map(world.offers(SEARCH.rows, bids).map((host) => [host.id, host]));
      this.offers = waysToRent(
        [...this.hosts.values()].map(candidate),
        this.rentalType,
        bids ? pastBids(world) : [],
      );
      this.searchedAt = world.minute;
    }
    return this.offers;
  }

  rent(offer: Candidate & Terms): boolean {
    this.offers = this.offers.filter(({ id }) => id !== offer.id);
    const host = this.hosts.get(offer.id);
    this.hosts.delete(offer.id);
    return host !== undefined && this.world.rent(host, offer.bid?.dollarsPerHour);
  }

  restart(rental: Rental): void {
    if (!this.world.restart(rental)) this.refusedAt.set(rental.id, this.world.minute);
  }

  dollarsPerHour(): number {
    const prices = this.world.fleet.map((rental) =>
      rental.state === "stopped" ? stoppedDollarsPerHour(rental) : rental.dollarsPerHour,
    );
    return prices.reduce((total, price) => total + price, 0);
  }

  private demand(): Demand {
    const { queue, minute, scenario, runningJobs, startedJobs } = this.world;
    this.completedBy[minute] = startedJobs - runningJobs;
    const upcoming: Demand["upcoming"] = [];
    for (let ahead = 0; ahead < noticeMinutes(scenario); ahead++) {
      const jobs = scenario.arrivals[minute + ahead];
      if (jobs) upcoming.push({ inMinutes: ahead, jobs });
    }
    const { waiting } = queue;
    return {
      backlog: [
        { type: null, waiting, oldestWaitMinutes: waiting > 0 ? minute - queue.oldestMinute() : null },
      ],
      running: runningJobs,
      completedLast15m: startedJobs - runningJobs - (this.completedBy[minute - 15] ?? 0),
      upcoming,
      deadlines: [],
      ownJobsPerHour: 0,
      blocked: false,
      followsCapacity: null,
    };
  }

  private machine(rental: Rental): Machine {
    const { minute } = this.world;
    const { host, state } = rental;
    return {
      id: rental.id,
      hostId: host.id,
      gpuName: host.hardware,
      gpuCount: 1,
      ramGb: null,
      phase: PHASES[state],
      minutesInPhase: minute - rental.stateSince,
      restarting: state === "restarting",
      dollarsPerHour: rental.dollarsPerHour,
      diskDollarsPerHour: stoppedDollarsPerHour(rental),
      jobsPerHour: measuredJobsPerHour(rental),
      jobsHeld: Number(this.world.holdsJob(rental)),
      idleMinutes: state === "running" ? Math.max(0, minute - rental.busyUntil) : 0,
      completedLast15m: null,
      contractMinutesLeft: null,
      held: false,
      startRefused:
        state === "stopped" &&
        minute - (this.refusedAt.get(rental.id) ?? Number.NEGATIVE_INFINITY) < START_REFUSED_MINUTES,
    };
  }

  /** Rebuilt only hourly and when a start-up ends, because rebuilding it every minute would take most of a run. */
  private pastRentals(): PastRental[] {
    const { rentals, fleet, minute } = this.world;
    let settled = rentals.length;
    for (const { state } of fleet) settled -= Number(state === "starting");
    const key = `${settled} ${Math.floor(minute / 60)}`;
    if (key === this.historyKey) return this.history;
    this.historyKey = key;
    this.history = rentals
      .filter(({ startupMinutes, ending }) => startupMinutes !== null || ending === "dud")
      .slice(-HISTORY_LENGTH)
      .map((rental) => ({
        startupMinutes: rental.startupMinutes,
        jobsPerHour: measuredJobsPerHour(rental),
        failed: rental.ending === "failed",
        busyHours: rental.busyMinutes / 60,
        ...hardware(rental.host),
      }));
    return this.history;
  }
}

/** A stopped bid could resume, so a live installation counts it at its running price. */
function stoppedDollarsPerHour({ bid, dollarsPerHour, host }: Rental): number {
  return bid === null ? host.diskDollarsPerHour : dollarsPerHour;
}

function pastBids({ rentals, minute }: World): PastBid[] {
  return rentals.flatMap(({ bid, host, state, stateSince, rentedAt, ending }) => {
    const endedAt = state === "gone" ? stateSince : minute;
    const endedHoursAgo = (minute - endedAt) / 60;
    if (bid === null || endedHoursAgo > BID_MEMORY_HOURS) return [];
    const hours = (endedAt - rentedAt) / 60;
    return { hostId: host.id, dollarsPerHour: bid, hours, endedHoursAgo, outbid: ending === "outbid" };
  });
}

function measuredJobsPerHour({ startupMinutes, host }: Rental): number | null {
  return startupMinutes === null ? null : host.jobsPerHour;
}

function hardware(host: Host): Hardware {
  return { hostId: host.id, gpuName: host.hardware, gpuCount: 1, ramGb: null };
}

function candidate(host: Host): Candidate & Pick<Host, "floorDollarsPerHour"> {
  return {
    id: host.id,
    dollarsPerHour: host.dollarsPerHour,
    diskDollarsPerHour: host.diskDollarsPerHour,
    floorDollarsPerHour: host.floorDollarsPerHour,
    downloadDollarsPerGb: host.downloadDollarsPerGb,
    downloadMbitPerSecond: null,
    reliability: null,
    contractHoursLeft: null,
    ...hardware(host),
  };
}
