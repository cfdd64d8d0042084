export type JobName = "reconcile" | "action" | "diagnosis" | "agent" | "alerts";

/** What calls a job's body. */
export type Driver = "embedded" | "inngest";

/**
 * Hints that something happened. Losing one costs time and nothing else, because the row is written first.
 * Inside a transaction they wait for the commit.
 */
export interface Signals {
  /** Asks a job to look for due work now. */
  nudge(job: JobName): void;
  /** Tells open consoles to read again. */
  changed(): void;
}
