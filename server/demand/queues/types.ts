import type { Settings } from "@/server/settings/schema";
import type { DemandReading, SourceNotice, SourceTools } from "../types";

export type QueueSettings = Pick<
  Settings,
  | "queue_kind"
  | "queue_names"
  | "queue_sql"
  | "queue_prefix"
  | "celery_acks_late"
  | "celery_visibility_seconds"
>;

/** One kind of queue at one address, as one pool reads it. It never writes there. */
export interface QueueReader {
  read(now: Date, settings: QueueSettings, except?: readonly string[]): Promise<DemandReading>;
  close(): void;
}

export interface QueueKind {
  title: string;
  /** The schemes that its address may have, and an address to show to an operator who gave another. */
  address: { schemes: string[]; example: string };
  /** It must not connect until it is first read. */
  open(address: string, tools: SourceTools): QueueReader;
}

/** What one named queue holds. Null is what it cannot tell. */
export interface QueueCounts {
  name: string;
  /** Includes the delayed jobs that are due, and the jobs of workers that have died. */
  waiting: number;
  running: number | null;
  /** When the oldest waiting job became ready to run. */
  waitingSinceMs: number | null;
  completedLast15m: number | null;
  upcoming: DemandReading["upcoming"];
  paused: boolean;
  notices?: SourceNotice[];
}

export interface QueueList {
  names: string[];
  /** False while the server may hold queues that have yet to be found. */
  complete: boolean;
}

/** A server that holds queues by name. */
export interface Broker {
  list(settings: QueueSettings): Promise<QueueList>;
  /** Null for a queue of which the server has no trace. */
  count(name: string, now: Date, settings: QueueSettings): Promise<QueueCounts | null>;
  close(): void;
}

export const COMPLETED_WINDOW_MS = 15 * 60_000;
