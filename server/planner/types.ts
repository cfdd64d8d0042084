import type { Arrivals } from "./arrivals";
import type { Cohort } from "./queue";

export interface Policy {
  waitTargetMinutes: number;
  waitTargetMinutesByType: Record<string, number>;
  minInstances: number;
  maxInstances: number;
  /** The hourly cap, lowered when a day's or a month's cap is near. */
  maxDollarsPerHour: number;
  maxDollarsPerJob: number | null;
  /** First guesses per machine; measurements replace them. */
  jobsPerHour: number;
  startupMinutes: number;
  maxIdleMinutes: number | null;
  /** With no machine up, rent as late as the wait target allows. */
  gatherWork?: boolean;
  /** How many machines may be starting at once while repeated failures slow renting; null for no limit. */
  maxStarting: number | null;
  /** How long a stopped machine's disk may be kept; 0 rules out stopping. */
  maxStoppedHours: number;
  /** What a new machine downloads before it can work. */
  downloadGb: number;
}

export interface Backlog {
  /** Null when the source does not tell types apart. */
  type: string | null;
  waiting: number;
  oldestWaitMinutes: number | null;
}

/**
 * The work to be served. Work that follows capacity is in `followsCapacity` alone: the other figures leave it out.
 */
export interface Demand {
  backlog: Backlog[];
  running: number;
  completedLast15m: number | null;
  upcoming: { inMinutes: number; jobs: number }[];
  deadlines: { inMinutes: number; jobs: number }[];
  /** What the operator's own workers can be counted on to do. */
  ownJobsPerHour: number;
  /** Ready, idle, rented workers have left the waiting work for ten minutes, so more machines would not help. */
  blocked: boolean;
  /**
   * Work that never runs out, since more is offered as machines are added; null when there is none. `name` and
   * `verb` are the operator's words for it: "NAME has work, and one more machine should VERB for $0.01 a job".
   */
  followsCapacity: { name: string; verb: string; waiting: number } | null;
}

export interface Hardware {
  hostId: number | null;
  gpuName: string | null;
  gpuCount: number | null;
  ramGb: number | null;
}

/** One of our instances that may bill. */
export interface Machine extends Hardware {
  id: number;
  /** `unfit` is overdue, silent or failed, and `leaving` is being destroyed: both cost money, and neither is capacity. */
  phase: "starting" | "ready" | "draining" | "stopped" | "unfit" | "leaving";
  minutesInPhase: number;
  /** Starting again with its disk in place, which is quick. */
  restarting: boolean;
  /** The running price, disk included. */
  dollarsPerHour: number;
  diskDollarsPerHour: number;
  /** Measured by its work or its benchmark; null until then. */
  jobsPerHour: number | null;
  /** Null when unknown, which is never idle. */
  jobsHeld: number | null;
  idleMinutes: number;
  completedLast15m: number | null;
  contractMinutesLeft: number | null;
  /** The planner must not release, restart or undrain it, except to fit the caps. */
  held: boolean;
  /** The queue has not been empty for long enough to release it as surplus. It may still go to fit the caps. */
  spared?: boolean;
  /** Stopped, and its host has lately had no room to start it. */
  startRefused?: boolean;
  /** Its host has raised its price. */
  repriced?: boolean;
}

/** A rental whose first start-up has ended, one way or the other. */
export interface PastRental extends Hardware {
  /** Null if it never became ready. */
  startupMinutes: number | null;
  jobsPerHour: number | null;
  /** It worked, and later failed. */
  failed: boolean;
  /** Time spent with a job in hand, so far. */
  busyHours?: number;
}

export interface Candidate extends Hardware {
  id: number;
  dollarsPerHour: number;
  diskDollarsPerHour: number;
  downloadDollarsPerGb: number;
  downloadMbitPerSecond: number | null;
  reliability: number | null;
  contractHoursLeft: number | null;
}

/**
 * What one plan hands to the next. It stores ages, not times, so a clock that jumps back spoils only one reading.
 */
export interface PlannerMemory {
  /** The last good reading of demand. */
  reading: Reading | null;
  queue: Cohort[];
  arrivals: Arrivals;
  /** Running totals of jobs, late jobs and minutes of notice. They fade, so that old days count for less. */
  tally: { jobs: number; lateJobs: number; noticeJobMinutes: number };
  /** For how long jobs have been arriving faster than the largest allowed fleet could work. */
  surgeMinutes: number;
  /** What the last plan asked for on account of the wait target. */
  request: Request | null;
  /** A machine that goes once a newer one, with an id above `newestId`, is ready. */
  replacement: { machineId: number; newestId: number } | null;
  /** A typical offer of the last search, which stands for the market once that search has expired. */
  lastOffer: Candidate | null;
  /** Minutes until renting for work that follows capacity resumes, after a machine cost too much per job. */
  unprofitablePauseMinutes: number;
}

export interface Request {
  count: number;
  reason: string;
  /** The queue, the fleet and the settings that it was made for. */
  situation: string;
}

export interface Reading {
  atMs: number;
  waiting: number;
  running: number;
  upcoming: number;
  busyJobsPerHour: number;
}

export interface Snapshot {
  nowMs: number;
  policy: Policy;
  /** Null when demand or the instance list is unknown. The planner then acts only to fit the caps. */
  demand: Demand | null;
  machines: readonly Machine[];
  /** The latest search, which may be old or empty. */
  offers: readonly Candidate[];
  /** Oldest first. */
  history: readonly PastRental[];
  /** What the previous plan returned; null on the first. */
  memory: PlannerMemory | null;
}

/** Why a machine is released. `surplus` is not used while jobs that it could take are waiting. */
export type ReleaseCause = "surplus" | "cap" | "expired" | "replaced";

export type Decision =
  /** `urgent` work is near its target or its deadline, and has no time for a second start-up if this one is lost. */
  | { kind: "rent"; count: number; reason: string; urgent?: boolean }
  | { kind: "start" | "undrain"; machineId: number; reason: string }
  | { kind: "stop" | "destroy"; machineId: number; cause: ReleaseCause; reason: string };

export interface Warning {
  code: "target_unreachable" | "deadline_at_risk";
  message: string;
}

export interface Limit {
  /** `max_dollars_per_hour` stands for whichever spending cap is the lowest, and `max_starting` for a brake. */
  setting: "max_instances" | "max_dollars_per_hour" | "max_starting" | "gather_work";
  /** As the policy gives it. */
  value: number | boolean;
  /** When it stops holding the plan back; null if the planner cannot know. */
  untilMs: number | null;
}

export interface Plan {
  decisions: Decision[];
  /** Ready and starting machines that the demand calls for, before the caps; null when demand is unknown. */
  wantedMachines: number | null;
  /** Why, with the numbers, even when nothing is to be done. */
  summary: string;
  warnings: Warning[];
  /** What has been learnt, for the console and for the start-up deadlines. */
  estimates: { startupMinutes: number; jobsPerHour: number; dudRate: number; arrivalsPerHour: number };
  /**
   * How near the waiting work is to missing its target or its deadline with the fleet as it is: the time that it
   * needs over the time that it is allowed. It is 0 when nothing waits, and above 1 when jobs will be late.
   */
  urgency: number;
  /** What keeps the fleet smaller than the work calls for; null when nothing does. */
  limit: Limit | null;
  /** The ids of the machines that stay, in the order in which they would go. */
  firstToGo: number[];
  /** A fresh search could change the plan, although it rents nothing now. */
  wantsOffers: boolean;
  /** To be stored and passed to the next plan. It is plain JSON of bounded size. */
  memory: PlannerMemory;
}

export interface RankedOffer<T extends Candidate = Candidate> {
  offer: T;
  dollarsPerJob: number;
  jobsPerHour: number;
  /** How `dollarsPerJob` was worked out, in a sentence. */
  reason: string;
}
