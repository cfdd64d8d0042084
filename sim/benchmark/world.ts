import { randomLogNormal } from "d3-random";
import { Random } from "@/sim/world/random";
import { type Host, type Market, openMarket } from "./market";
import { JobQueue } from "./queue";
import { DOWNLOAD_GB, dudMinutes, hasMarket, noticeMinutes, type Scenario } from "./scenario";

export interface Rental {
  id: number;
  host: Host;
  /** Without the disk; null for a rental on demand. */
  bid: number | null;
  /** What it pays unless it is stopped. */
  dollarsPerHour: number;
  rentedAt: number;
  /** The minute at which it is outbid; infinite for a rental on demand. */
  outbidAt: number;
  state: "starting" | "restarting" | "running" | "stopped" | "gone";
  stateSince: number;
  /** The minute at which it becomes ready; infinite for a dud, which never does. */
  readyAt: number;
  /** How long its first start-up took; null until then. */
  startupMinutes: number | null;
  /** When its last job ends or ended. */
  busyUntil: number;
  busyMinutes: number;
  runningMinutesLeft: number;
  ending: "released" | "dud" | "failed" | "outbid" | null;
}

export type Bill = Record<"working" | "idle" | "starting" | "downloads" | "duds" | "stopped", number>;

const STARTUP_SIGMA = 0.25;
const RESTART_MINUTES = 5;
const MINUTES_BETWEEN_FAILURES = 100 * 60;
const EPSILON = 1e-9;

/**
 * The benchmark's model of the machines, the queue and the bill, a minute at a time. It is separate from sim/world
 * on purpose. That model tests the whole product, so it tracks every job, speaks HTTP and SSH, and steps in
 * seconds. This one only counts jobs, because a comparison replays weeks of demand more than a thousand times to
 * tune the baselines, and the console's What if page replays it while the operator waits.
 */
export class World {
  minute = 0;
  /** Every rental so far, oldest first. */
  readonly rentals: Rental[] = [];
  /** Those that are not gone, oldest first. */
  fleet: Rental[] = [];
  runningJobs = 0;
  startedJobs = 0;
  /** Jobs that are known and have not arrived. */
  announcedJobs = 0;
  readonly queue: JobQueue;
  readonly bill: Bill = { working: 0, idle: 0, starting: 0, downloads: 0, duds: 0, stopped: 0 };
  readonly market: Market;
  private unclaimed = 0;
  private readonly takenHosts = new Set<number>();
  private readonly drawStartup: () => number;
  private readonly rivals: Random;
  private readonly drawLifetime: () => number;

  constructor(
    readonly scenario: Scenario,
    readonly seed: number,
  ) {
    this.queue = new JobQueue(scenario.arrivals);
    this.market = openMarket(scenario, seed);
    this.rivals = new Random(seed, "rivals");
    const random = new Random(seed, "rentals");
    this.drawStartup = randomLogNormal.source(random.next)(Math.log(scenario.startupMinutes), STARTUP_SIGMA);
    this.drawLifetime = () => random.exponential(MINUTES_BETWEEN_FAILURES);
    for (const jobs of scenario.arrivals.slice(0, noticeMinutes(scenario))) this.announcedJobs += jobs;
  }

  offers(count: number, byFloor = false): Host[] {
    return this.market.cheapest(count, this.minute, this.takenHosts, byFloor);
  }

  /** False when the fleet is full or the host is no longer on offer. */
  rent(host: Host, bid: number | null = null): boolean {
    if (this.fleet.length >= this.scenario.maxMachines || this.takenHosts.has(host.id)) return false;
    if (!this.market.isOnOffer(host, this.minute)) return false;
    const startupMinutes = Math.round(this.drawStartup());
    const lastsMinutes =
      bid === null ? Number.POSITIVE_INFINITY : this.rivals.exponential(this.scenario.outbidHours * 60);
    const rental: Rental = {
      id: this.rentals.length + 1,
      host,
      bid,
      dollarsPerHour: bid === null ? host.dollarsPerHour : bid + host.diskDollarsPerHour,
      rentedAt: this.minute,
      outbidAt: this.minute + lastsMinutes,
      state: "starting",
      stateSince: this.minute,
      readyAt: host.dud ? Number.POSITIVE_INFINITY : this.minute + startupMinutes,
      startupMinutes: null,
      busyUntil: 0,
      busyMinutes: 0,
      runningMinutesLeft: this.drawLifetime(),
      ending: null,
    };
    this.rentals.push(rental);
    this.fleet.push(rental);
    this.takenHosts.add(host.id);
    this.bill[host.dud ? "duds" : "downloads"] += host.downloadDollarsPerGb * DOWNLOAD_GB;
    return true;
  }

  stop(rental: Rental): void {
    if (!this.market.allowsStopping) throw new Error(`The ${this.scenario.world} world has no stopping.`);
    this.enter(rental, "stopped");
  }

  /** False when its host is not on offer. */
  restart(rental: Rental): boolean {
    if (!this.market.isOnOffer(rental.host, this.minute)) return false;
    this.enter(rental, "restarting");
    rental.readyAt = this.minute + RESTART_MINUTES;
    return true;
  }

  destroy(rental: Rental, ending: Rental["ending"] = "released"): void {
    this.enter(rental, "gone");
    rental.ending = ending;
    this.fleet = this.fleet.filter((other) => other !== rental);
    if (hasMarket(this.scenario)) this.takenHosts.delete(rental.host.id);
  }

  holdsJob(rental: Rental): boolean {
    return rental.state === "running" && rental.busyUntil > this.minute - EPSILON;
  }

  step(): void {
    const { arrivals } = this.scenario;
    this.queue.admit(this.minute);
    this.announcedJobs +=
      (arrivals[this.minute + noticeMinutes(this.scenario)] ?? 0) - (arrivals[this.minute] ?? 0);
    this.runningJobs = 0;
    this.unclaimed = this.queue.waiting;
    for (const rental of this.fleet) {
      if (rental.state === "stopped") this.bill.stopped += rental.host.diskDollarsPerHour / 60;
      else if (rental.state === "running") this.work(rental);
      else this.boot(rental);
    }
    this.startedJobs += this.queue.waiting - this.unclaimed;
    this.queue.start(this.queue.waiting - this.unclaimed, this.minute);
    for (const rental of this.fleet) if (rental.outbidAt <= this.minute + 1) this.outbid(rental);
    this.minute += 1;
  }

  /** There is no warning, so the job in hand has to start again. */
  private outbid(rental: Rental): void {
    if (rental.state === "running" && rental.busyUntil > this.minute + 1 - EPSILON) {
      this.runningJobs -= 1;
      this.startedJobs -= 1;
      this.queue.putBack(this.minute);
    }
    this.destroy(rental, "outbid");
  }

  private boot(rental: Rental): void {
    const { host, stateSince } = rental;
    if (this.minute >= rental.readyAt) {
      rental.startupMinutes ??= this.minute - stateSince;
      rental.busyUntil = this.minute;
      this.enter(rental, "running");
      this.work(rental);
      return;
    }
    this.bill[host.dud ? "duds" : "starting"] += rental.dollarsPerHour / 60;
    const overdue = this.minute + 1 - stateSince >= dudMinutes(this.scenario);
    if (host.dud && overdue) this.destroy(rental, "dud");
  }

  private work(rental: Rental): void {
    const { host } = rental;
    const end = this.minute + 1;
    const free = Math.max(rental.busyUntil, this.minute);
    const jobMinutes = 60 / host.jobsPerHour;
    const jobs = Math.min(this.unclaimed, Math.ceil((end - free) / jobMinutes - EPSILON));
    if (jobs > 0) {
      this.unclaimed -= jobs;
      rental.busyUntil = free + jobs * jobMinutes;
    }
    const busy = Math.min(1, Math.max(0, rental.busyUntil - this.minute));
    rental.busyMinutes += busy;
    this.bill.working += (rental.dollarsPerHour * busy) / 60;
    this.bill.idle += (rental.dollarsPerHour * (1 - busy)) / 60;
    rental.runningMinutesLeft -= 1;
    if (rental.runningMinutesLeft <= 0) this.destroy(rental, "failed");
    else if (rental.busyUntil > end - EPSILON) this.runningJobs += 1;
  }

  private enter(rental: Rental, state: Rental["state"]): void {
    rental.state = state;
    rental.stateSince = this.minute;
  }
}
