import { z } from "zod";
import { figureSchema } from "@/server/db/facts";
import type { Settings } from "@/server/settings/schema";
import { curioStorageSchema } from "@/server/workloads/curio/storage";

/** The settings that say how a source is to be read. */
export type DemandSettings = Pick<
  Settings,
  Extract<keyof Settings, `${"queue" | "celery" | "prometheus"}_${string}`> | "curio_network"
>;

/** A worker as the queue knows it. */
const queueWorkerSchema = z.object({
  /** The queue's own handle, which `cordon` takes. Stable while the worker lives. */
  id: z.string(),
  /** What it calls itself: a vast.ai id, `C.` and that id, a label, or the name of one of the operator's machines. */
  name: z.string().nullable(),
  alive: z.boolean(),
  cordoned: z.boolean(),
  /** The job types that it takes: empty for a node that does other work, null when the source does not say. */
  jobTypes: z.array(z.string()).nullable(),
  /** All that it would lose if it were destroyed now. Null when the source does not say. */
  jobsHeld: z.number().nullable(),
  completedLast15m: z.number().nullable(),
  failedLast15m: z.number().nullable(),
  /** Its heartbeats begin before it can work, and it has not been seen to work lately. */
  mayBePreparing: z.boolean().optional(),
  version: z.string().optional(),
});

export type QueueWorker = z.infer<typeof queueWorkerSchema>;

const jobTypeCountSchema = z.object({
  type: z.string(),
  pending: z.number(),
  running: z.number().nullable(),
  oldestPendingSeconds: z.number().nullable(),
  /** More of this work comes as machines are added. It counts toward the flags, but never sizes or holds the fleet. */
  followsCapacity: z.boolean(),
  completedLast15m: z.number().nullable(),
});

export type JobTypeCount = z.infer<typeof jobTypeCountSchema>;

const sourceFindingSchema = z.object({
  status: z.enum(["warn", "fail"]),
  message: z.string(),
  fix: z.string(),
});

export type SourceFinding = z.infer<typeof sourceFindingSchema>;

const sourceNoticeSchema = sourceFindingSchema.extend({
  code: z.enum([
    "unknown_name",
    "no_queues",
    "paused",
    "early_ack",
    "hoarding",
    "unknown_column",
    "storage_unwatched",
  ]),
});

export type SourceNotice = z.infer<typeof sourceNoticeSchema>;

/** One good reading of the queue. Plain JSON. */
export const demandReadingSchema = z.object({
  /** Every job that waits: unowned tasks, ready pipeline rows without a task, and stranded tasks. */
  pending: z.number(),
  /** Jobs held by alive workers. Null when the source does not say, which is not the same as none. */
  running: z.number().nullable(),
  oldestPendingSeconds: z.number().nullable(),
  completedLast15m: z.number().nullable(),
  completedLastHour: z.number().nullable(),
  /** Null when the source does not list workers; a running instance then counts as alive. */
  workers: z.array(queueWorkerSchema).nullable(),
  /** Empty when the source does not break its counts down. */
  queue: z.array(jobTypeCountSchema),
  pipeline: z.array(z.object({ pipeline: z.string(), stage: z.string(), jobs: figureSchema })),
  upcoming: z.array(z.object({ inSeconds: figureSchema, jobs: figureSchema })),
  /** Unproved jobs that must be finished within this time, whatever it costs. */
  deadlines: z.array(z.object({ inSeconds: figureSchema, jobs: figureSchema })),
  /** Work that follows capacity is on offer. */
  followsCapacity: z.boolean(),
  /** Jobs whose retries ran out: not demand, but the operator must restart them. */
  exhaustedJobs: figureSchema,
  /** What the operator should know about the queue, though it could be read. */
  notices: z.array(sourceNoticeSchema).optional(),
  storage: curioStorageSchema.optional(),
});

export type DemandReading = z.infer<typeof demandReadingSchema>;

/** One pool's part of a source that several pools may read. */
export interface SourceShare {
  /** What a source remembers between readings, it keeps apart for each pool. */
  pool: string;
  /** The queues or job types that other pools serve or that are ignored, which an empty `queue_names` leaves out. */
  except: readonly string[];
  /** Readings that carry the same object are taken together, so one answer from the source may serve them all. */
  round?: object;
}

export interface DemandSource {
  /** What the operator should look at when it cannot be read. */
  readonly troubleshooting: string;
  /** Throws on a failed, partial or malformed reading, so that it is never taken for an empty queue. */
  read(now: Date, settings: DemandSettings, share?: SourceShare): Promise<DemandReading>;
  /** Present where the queue can keep new jobs from a worker. Safe to repeat. */
  cordon?(workerId: string, cordoned: boolean): Promise<void>;
  /** How long workers may take to notice a cordon. */
  readonly cordonDelaySeconds: number;
  /** Its workers call storage nodes by URL, so a proxy for those goes with the tunnels. */
  readonly hasStorage?: boolean;
  /** Checks what a good reading does not prove, such as the grant to cordon. It changes nothing. */
  inspect?(now: Date, settings: DemandSettings): Promise<SourceFinding[]>;
  /** Present where the queue keeps its own history: arrivals by the minute, with empty minutes left out. */
  pastArrivals?(from: Date, to: Date): Promise<{ at: Date; jobs: number }[]>;
  /** Present where each pool has a connection of its own. Closes that of a pool that has gone. */
  forget?(pool: string): void;
  close(): Promise<void>;
}

/** The default values for a source that reports only its counts. */
export const BARE_READING: Omit<DemandReading, "pending"> = {
  running: null,
  oldestPendingSeconds: null,
  completedLast15m: null,
  completedLastHour: null,
  workers: null,
  queue: [],
  pipeline: [],
  upcoming: [],
  deadlines: [],
  followsCapacity: false,
  exhaustedJobs: 0,
};

/** What a source may use of the outside world. */
export interface SourceTools {
  fetch: typeof fetch;
}

/** A kind of source. `SOURCES` lists it under the environment variable that holds its address. */
export interface SourceDefinition {
  /** What the variable holds, for the manual. */
  help: string;
  /** Throws at start-up for an address that cannot be used. Without it, the address must be HTTP or HTTPS. */
  checkAddress?(address: string): unknown;
  /** It must not connect until it is first used. */
  open(address: string, tools: SourceTools): DemandSource;
}
