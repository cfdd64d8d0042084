import { z } from "zod";
import type { Core } from "@/server/db/core";
import { activeBans } from "@/server/market/bans";
import { measuredJobsPerHour } from "@/server/market/history";
import { ratio, timeSchema } from "./wire";

/** The hosts of this many rentals are listed, each with its whole record. */
const RECENT_RENTALS = 300;

export interface HostRecord {
  host_id: number;
  gpu_name: string | null;
  location: string | null;
  rentals: number;
  /** Duds are rentals that never became ready. Failures are rentals that worked and then failed. */
  duds: number;
  failures: number;
  startup_minutes: number | null;
  jobs_per_hour: number | null;
  dollars_spent: number;
  /** All the money spent on this host, divided by the jobs that it finished. */
  dollars_per_job: number | null;
  last_rented_at: string;
}

export const banSchema = z.object({
  host_id: z.number(),
  reason: z.string(),
  actor: z.string(),
  expires_at: timeSchema,
});

export type BanView = z.infer<typeof banSchema>;

type Row = Omit<HostRecord, "jobs_per_hour" | "dollars_per_job" | "last_rented_at"> & {
  busySeconds: number;
  jobsCompleted: number;
  benchmarkJobsPerHour: number | null;
  rentedAt: Date;
};

/** Returns a record for each host, the most recently rented first. */
export async function hostRecords({ db }: Core): Promise<HostRecord[]> {
  const rows = await db.$queryRaw<Row[]>`
    SELECT "hostId" AS host_id, max("gpuName") AS gpu_name, max(location) AS location, count(*)::int AS rentals,
      count(*) FILTER (WHERE "startOutcome" = 'dud')::int AS duds,
      count(*) FILTER (WHERE failed AND "firstReadyAt" IS NOT NULL)::int AS failures,
      avg(date_part('epoch', "firstReadyAt" - "rentedAt")) FILTER (WHERE "startOutcome" = 'worked') / 60 AS startup_minutes,
      sum("dollarsSpent") AS dollars_spent, sum("busySeconds") AS "busySeconds", sum("jobsCompleted") AS "jobsCompleted",
      avg("benchmarkJobsPerHour") AS "benchmarkJobsPerHour", max("rentedAt") AS "rentedAt"
    FROM "Instance"
    WHERE managed AND "vastId" IS NOT NULL
      AND "hostId" = ANY (ARRAY(SELECT "hostId" FROM "Instance" ORDER BY id DESC LIMIT ${RECENT_RENTALS}))
    GROUP BY "hostId" ORDER BY max(id) DESC`;
  return rows.map(({ busySeconds, jobsCompleted, benchmarkJobsPerHour, rentedAt, ...record }) => ({
    ...record,
    jobs_per_hour: measuredJobsPerHour({ busySeconds, jobsCompleted, benchmarkJobsPerHour }),
    dollars_per_job: ratio(record.dollars_spent, jobsCompleted),
    last_rented_at: rentedAt.toISOString(),
  }));
}

export async function listBans(core: Core): Promise<BanView[]> {
  return (await activeBans(core)).map(({ hostId, reason, actor, expiresAt }) => ({
    host_id: hostId,
    reason,
    actor,
    expires_at: expiresAt.toISOString(),
  }));
}
