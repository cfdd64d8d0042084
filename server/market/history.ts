import { minutesSince } from "@/server/core/clock";
import { type Core, poolOf } from "@/server/db/core";
import type { Instance } from "@/server/db/types";
import type { PastRental } from "@/server/planner/types";
import type { Settings } from "@/server/settings/schema";

/** Enough to learn from, and recent enough to describe today's market. */
const HISTORY_LENGTH = 300;

/** A rate is measured only after this much work, since before that one job more or less changes it too much. */
const MIN_BUSY_SECONDS = 1_800;

/** The host reports its own benchmark, so it is capped at this multiple of `jobs_per_hour`. */
const MAX_CLAIM_OVER_GUESS = 4;

type Guess = Pick<Settings, "jobs_per_hour">;
type Measured = Pick<Instance, "busySeconds" | "jobsCompleted" | "benchmarkJobsPerHour">;

/** Returns the rate of its real work once there is enough of that, and its benchmark until then. */
export function measuredJobsPerHour(instance: Measured): number | null {
  const worked = instance.busySeconds >= MIN_BUSY_SECONDS && instance.jobsCompleted >= 1;
  return worked ? (instance.jobsCompleted * 3_600) / instance.busySeconds : instance.benchmarkJobsPerHour;
}

/** The rate that the planner may count on. */
export function credibleJobsPerHour(instance: Measured, { jobs_per_hour }: Guess): number | null {
  const claim = instance.benchmarkJobsPerHour;
  const benchmarkJobsPerHour = claim && Math.min(claim, MAX_CLAIM_OVER_GUESS * jobs_per_hour);
  return measuredJobsPerHour({ ...instance, benchmarkJobsPerHour });
}

/**
 * The pool's own rentals, oldest first. A failure under another image may have been that image's, so it is not held
 * against the host.
 */
export async function pastRentals(
  core: Pick<Core, "db" | "pool">,
  settings: Guess & Pick<Settings, "worker_image">,
): Promise<PastRental[]> {
  const rows = await core.db.instance.findMany({
    where: {
      pool: poolOf(core),
      OR: [{ startOutcome: "worked" }, { startOutcome: "dud", image: settings.worker_image }],
    },
    orderBy: { id: "desc" },
    take: HISTORY_LENGTH,
    select: {
      image: true,
      hostId: true,
      gpuName: true,
      gpuCount: true,
      ramGb: true,
      rentedAt: true,
      firstReadyAt: true,
      failed: true,
      busySeconds: true,
      jobsCompleted: true,
      benchmarkJobsPerHour: true,
    },
  });
  return rows.reverse().map((row) => ({
    hostId: row.hostId,
    gpuName: row.gpuName,
    gpuCount: row.gpuCount,
    ramGb: row.ramGb,
    startupMinutes: row.firstReadyAt && Math.max(0, minutesSince(row.rentedAt, row.firstReadyAt)),
    jobsPerHour: credibleJobsPerHour(row, settings),
    busyHours: row.busySeconds / 3_600,
    failed: row.failed && row.firstReadyAt !== null && row.image === settings.worker_image,
  }));
}
