import { clamp, sum } from "./arithmetic";
import { jobsBy, type Source } from "./supply";

/** Jobs that can start at one time and should start by another. */
export interface Batch {
  jobs: number;
  fromMinutes: number;
  dueMinutes: number;
}

/**
 * A bad, an average and a good outcome, in standard deviations. Together they stand in for a normal distribution.
 */
const LUCK = [-Math.sqrt(1.5), 0, Math.sqrt(1.5)];

/** Predicts how many jobs will be late if the sources added so far serve the batches in order, at a steady rate. */
export class Schedule {
  private readonly rows: { batch: Batch; byStart: number; byDue: number; variance: number }[];

  constructor(batches: readonly Batch[]) {
    this.rows = batches.map((batch) => ({ batch, byStart: 0, byDue: 0, variance: 0 }));
  }

  add(source: Source): void {
    for (const row of this.rows) {
      if (row.batch.dueMinutes <= 0) continue;
      const { mean, variance } = jobsBy(source, row.batch.dueMinutes);
      row.byDue += mean;
      row.variance += variance;
      if (row.batch.fromMinutes > 0) row.byStart += jobsBy(source, row.batch.fromMinutes).mean;
    }
  }

  /** The jobs that are late already, whatever is added. */
  overdueJobs(): number {
    return sum(this.rows, ({ batch }) => (batch.dueMinutes <= 0 ? batch.jobs : 0));
  }

  /** How many jobs are expected to start after they are due. */
  lateJobs(): number {
    let late = 0;
    let ahead = 0;
    for (const { batch, byStart, byDue, variance } of this.rows) {
      // Capacity that passed before the batch arrived is lost.
      ahead = Math.max(ahead, byStart) + batch.jobs;
      const spread = Math.sqrt(variance);
      for (const luck of LUCK) late += clamp(ahead - byDue + luck * spread, 0, batch.jobs);
    }
    return late / LUCK.length;
  }
}

/** How many of the jobs a steady rate gets through within `minutes`, starting none before it arrives. */
export function jobsDoneBy(batches: readonly Batch[], jobsPerHour: number, minutes: number): number {
  let done = Number.POSITIVE_INFINITY;
  let earlier = 0;
  for (const { jobs, fromMinutes } of batches) {
    done = Math.min(done, earlier + (jobsPerHour * Math.max(0, minutes - fromMinutes)) / 60);
    earlier += jobs;
  }
  return Math.min(done, earlier);
}
