export type JobName = "reconcile" | "action" | "diagnosis" | "agent" | "alerts";

/** What runs a background job: our own runner, or Inngest. */
export type Driver = "embedded" | "inngest";

/**
 * Hints that something has changed. A lost hint only causes a delay, because the change is already in the
 * database. Inside a transaction, hints are sent after the commit.
 */
export interface Signals {
  /** Asks a job to look for due work now. */
  nudge(job: JobName): void;
  /** Tells open consoles to read again. */
  changed(): void;
}
