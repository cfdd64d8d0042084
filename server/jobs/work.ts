import type { Context } from "@/server/context";
import type { Driver } from "@/server/core/signals";

/** The jobs that both the embedded runner and Inngest can run. */
export type QueueName = "action" | "diagnosis" | "agent";

/** One row that waits for its job. */
export interface Work {
  id: number;
  dueAt: Date;
  /** Work waits only behind work of its own lane. */
  lane: string;
}

export interface Queue {
  name: QueueName;
  /** How much of one lane's work may run at once. */
  laneWidth: number;
  /** Lists the work that is due now or later. */
  waiting(ctx: Context): Promise<Work[]>;
  /**
   * Does nothing unless the row is still due, so it may be called twice. The agent has no row until it runs, so its
   * id is 0, and it resolves to the id of the run that it made.
   */
  run(ctx: Context, id: number, driver: Driver): Promise<unknown>;
}

/** A server that calls the queues' jobs in place of the embedded runner. */
export interface RemoteDriver {
  /** Tells the server which jobs there are and where to call them. */
  register(): Promise<void>;
  send(queue: QueueName, work: Work[]): Promise<void>;
  /** Resolves once no job that the server called is still running. */
  idle(): Promise<void>;
}
