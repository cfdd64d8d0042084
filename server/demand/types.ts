/** A worker as the queue knows it. */
export interface QueueWorker {
  /** The queue's own handle, which `cordon` takes. Stable while the worker lives. */
  id: string;
  /** What it calls itself: a vast.ai id, `C.` and that id, a label, or the name of one of the operator's machines. */
  name: string | null;
  alive: boolean;
  cordoned: boolean;
  /** The job types that it takes; null when the source does not say. */
  jobTypes: string[] | null;
  /** All that it would lose if it were destroyed now. Null when the source does not say. */
  jobsHeld: number | null;
  completedLast15m: number | null;
  failedLast15m: number | null;
}

export interface JobTypeCount {
  type: string;
  pending: number;
  running: number;
  oldestPendingSeconds: number | null;
  /** Proofshare: it counts toward the flags, but never sizes or holds the fleet. */
  followsCapacity: boolean;
  completedLast15m: number | null;
}

/** One good reading of the queue. Plain JSON. */
export interface DemandReading {
  /** Every job that waits: unowned tasks, ready pipeline rows without a task, and stranded tasks. */
  pending: number;
  /** Jobs held by alive workers. */
  running: number;
  oldestPendingSeconds: number | null;
  completedLast15m: number | null;
  completedLastHour: number | null;
  /** Null when the source does not list workers; a running instance then counts as alive. */
  workers: QueueWorker[] | null;
  /** Empty when the source does not break its counts down. */
  queue: JobTypeCount[];
  pipeline: { pipeline: string; stage: string; jobs: number }[];
  upcoming: { inSeconds: number; jobs: number }[];
  /** Unproved jobs that must be finished within this time, whatever it costs. */
  deadlines: { inSeconds: number; jobs: number }[];
  proofshareEnabled: boolean;
  /** Sectors whose retries ran out: not demand, but the operator must restart them. */
  exhaustedJobs: number;
}

export interface DemandSource {
  readonly kind: "curio" | "http" | "prometheus";
  /** Throws on a failed, partial or malformed reading (rule 2). */
  read(now: Date): Promise<DemandReading>;
  /** Present where the queue can keep new jobs from a worker. Safe to repeat. */
  cordon?(workerId: string, cordoned: boolean): Promise<void>;
  /** How long workers may take to notice a cordon. */
  readonly cordonDelaySeconds: number;
  close(): Promise<void>;
}
