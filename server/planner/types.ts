import type { PlannerMemory } from "./memory";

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
  /** How many machines may be starting at once while rule 7 slows renting; null when it does not. */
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

/** Proofshare is in `proofshare` alone: the other figures leave it out. */
export interface Demand {
  backlog: Backlog[];
  running: number;
  completedLast15m: number | null;
  upcoming: { inMinutes: number; jobs: number }[];
  deadlines: { inMinutes: number; jobs: number }[];
  /** What the operator's own provers can be counted on to do. */
  ownJobsPerHour: number;
  /** Ready, idle, rented workers have left the waiting work for ten minutes (rule 3). */
  blocked: boolean;
  /** Null unless proofshare is enabled. */
  proofshare: { waiting: number; running: number } | null;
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
  /** Not the planner's to release as surplus, to start or to take back from a drain. Caps still outrank it. */
  held: boolean;
  /** The queue's word is too weak, for now, to release it as surplus. It keeps its place when a cap must take one. */
  spared?: boolean;
  /** Stopped, and its host has lately had no room to start it. */
  startRefused?: boolean;
  /** Its host has raised its price. */
  repriced?: boolean;
}

/** A rental whose first start-up has ended, one way or the other. */
export interface PastRental extends Hardware {
  /** Null for a dud. */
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

export interface Snapshot {
  nowMs: number;
  policy: Policy;
  /** Null when demand or the instance list is unknown (rule 2). */
  demand: Demand | null;
  machines: readonly Machine[];
  /** The latest search, which may be old or empty. */
  offers: readonly Candidate[];
  /** Oldest first. */
  history: readonly PastRental[];
  /** What the previous plan returned; null on the first. */
  memory: PlannerMemory | null;
}

/** `surplus` is never asked for while jobs wait (rule 3). */
export type ReleaseCause = "surplus" | "cap" | "expired" | "replaced";

export type Decision =
  | { kind: "rent"; count: number; reason: string }
  | { kind: "start" | "undrain"; machineId: number; reason: string }
  | { kind: "stop" | "destroy"; machineId: number; cause: ReleaseCause; reason: string };

export interface Warning {
  code: "target_unreachable" | "deadline_at_risk";
  message: string;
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
  /** The ids of the machines that stay, in the order in which they would go. */
  firstToGo: number[];
  /** A fresh search could change the plan, although it rents nothing now. */
  wantsOffers: boolean;
  /** Plain JSON of bounded size. */
  memory: PlannerMemory;
}

export interface RankedOffer<T extends Candidate = Candidate> {
  offer: T;
  dollarsPerJob: number;
  jobsPerHour: number;
  /** The sum behind the figure, in a sentence. */
  reason: string;
}
