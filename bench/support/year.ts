import type { Db } from "@/server/db/types";
import type { Rental } from "@/sim/world/state";

/** With 200 machines at all times, each then stays a little under four days. */
const PAST_RENTALS = 20_000;
const STAY_HOURS = 87;
const HOSTS = 3_000;

const SENTENCE =
  "412 jobs wait and 196 run; with 198 machines about 14 would miss the 2 h target, so 2 more are needed.";
const EVIDENCE = JSON.stringify({
  pending: 412,
  running: 196,
  demand_stale: false,
  fleet_instances: 198,
  fleet_dollars_per_hour: 96.4,
});
const REPLY = JSON.stringify([{ role: "assistant", content: SENTENCE.repeat(6), calls: [] }]);

/** Every statement takes the present time as $1. */
const BEGINNINGS = [
  `UPDATE "Installation" SET "createdAt" = $1::timestamptz - interval '366 days'`,

  `INSERT INTO "Instance" ("vastId", label, managed, state, "stateSince", "rentedAt", "rentedBy", "hostId", "gpuName",
     "gpuCount", "ramGb", "dollarsPerHour", "bootedAt", "progressAt", "firstReadyAt", "startOutcome", "busySeconds",
     "jobsCompleted", "billedUntil", "dollarsSpent", "goneAt", "goneReason")
   SELECT 1000000 + n, 'past-' || n, true, 'gone', ended, began, 'planner', 1000 + n * 7919 % ${HOSTS}, 'RTX 4090',
     1, 256, 0.5, began, began, began + interval '50 min', 'worked', 280000, 4200, ended, 43, ended, '${SENTENCE}'
   FROM generate_series(1, ${PAST_RENTALS}) n,
     LATERAL (SELECT $1::timestamptz - interval '365 days' * (1 - n::float8 / ${PAST_RENTALS}) AS ended) e,
     LATERAL (SELECT ended - interval '${STAY_HOURS} hours' AS began) b`,
];

/** The records that those instances would have left, as far as retention keeps them. */
const RECORDS = [
  `INSERT INTO "Spend" (day, "instanceId", working, idle, starting, downloads, jobs)
   SELECT to_char(day AT TIME ZONE 'UTC', 'YYYY-MM-DD'), id, 8, 0.8, 0.1, 0.1, 900
   FROM "Instance", generate_series(date_trunc('day', "rentedAt", 'UTC'), coalesce("goneAt", $1), '24 hours') day`,

  `INSERT INTO "Action" (kind, status, actor, reason, args, evidence, "instanceId", "vastId", "dollarsPerHour",
     "createdAt", "updatedAt", "expiresAt")
   SELECT kind::"ActionKind", status::"ActionStatus", 'planner', '${SENTENCE}', jsonb_build_object('kind', kind, 'count', 1),
     '${EVIDENCE}', id, "vastId", 0.5, at, at, CASE WHEN status = 'approved' THEN at END
   FROM "Instance", LATERAL (VALUES ('rent', 'approved', "rentedAt"), ('rent', 'done', "rentedAt"),
     ('reboot', 'refused', "goneAt"), ('drain', 'done', "goneAt"), ('destroy', 'done', "goneAt")) step (kind, status, at)
   WHERE at <= $1 ORDER BY at`,

  `INSERT INTO "StateChange" ("instanceId", state, at)
   SELECT id, stage::"InstanceState", "rentedAt" + interval '15 min' * (step - 1)
   FROM "Instance", unnest(ARRAY['loading', 'parameters', 'benchmark', 'running']) WITH ORDINALITY AS s (stage, step)
   WHERE "rentedAt" > $1::timestamptz - interval '90 days'`,

  `INSERT INTO "Diagnosis" ("instanceId", "requestedBy", reason, "requestedAt", "finishedAt", finding, summary)
   SELECT id, 'planner', 'Overdue', "rentedAt", "rentedAt", 'healthy', 'It is completing its jobs.'
   FROM "Instance", generate_series(1, 3) WHERE "rentedAt" > $1::timestamptz - interval '90 days'`,

  `INSERT INTO "LogChunk" ("instanceId", source, text, bytes, at)
   SELECT id, 'cuzk', repeat(E'INFO cuzk: proof completed in 58.2 s\\n', 10), 370, $1::timestamptz - interval '1 min' * n
   FROM "Instance", generate_series(100, 1, -1) n WHERE state = 'running'`,

  `INSERT INTO "DemandSample" ("widthSeconds", at, ticks, "goodTicks", "workersDeadTicks", "pendingSum", "runningSum",
     "aliveWorkersSum", "pendingMax", "oldestPendingSeconds", arrivals, "runningInstancesSum", "startingInstancesSum",
     "dollarsPerHourSum")
   SELECT width, at, 1, 1, (n % 997 = 0)::int, 400 + 300 * sin(n / 40.0), 196, 200, 700, 900, 10, 200, 2, 100
   FROM (VALUES (5, 20, 1080), (60, 60, 50400), (3600, 3600, 8760)) kept (width, gap, samples),
     generate_series(1, samples) n, date_bin(interval '1 s' * width, $1::timestamptz - interval '1 s' * gap * n, 'epoch') at`,

  `INSERT INTO "AgentRun" (status, driver, triggers, observation, messages, tokens, action, "stateChanged", "startedAt", "finishedAt")
   SELECT 'done', 'embedded', '[]', '{"pending":412,"alive_workers":200,"workers_dead":false}', '${REPLY}', 4000, false, false, at, at
   FROM generate_series($1::timestamptz - interval '90 days', $1, '15 min') at`,

  `INSERT INTO "ModelUsage" SELECT to_char(day, 'YYYY-MM-DD'), 'agent', 96, 380000, 9000
   FROM generate_series($1::timestamptz - interval '365 days', $1, '24 hours') day`,

  `INSERT INTO "Alert" (key, kind, severity, title, detail, "raisedAt", "clearedAt")
   SELECT 'wait_target', 'wait_target', 'warning', 'Jobs wait past the target', '${SENTENCE}', at, at
   FROM generate_series($1::timestamptz - interval '365 days', $1, '4 hours') at`,

  `INSERT INTO "SettingChange" (key, before, after, actor, at) SELECT 'max_instances', '190', '200', 'operator', at
   FROM generate_series($1::timestamptz - interval '365 days', $1, '24 hours') at`,
];

/** Writes a generated year of a busy fleet, ending in these rentals at work. */
export async function writeYear(db: Db, rentals: Rental[], now: Date): Promise<void> {
  for (const statement of BEGINNINGS) await db.$executeRawUnsafe(statement, now);

  const began = new Date(now.getTime() - (STAY_HOURS / 2) * 3_600_000);
  const since = {
    rentedAt: began,
    stateSince: began,
    bootedAt: began,
    progressAt: began,
    // The simulated queue has only just begun. A worker long ready with no job finished would be diagnosed as stuck.
    readyAt: now,
    firstReadyAt: began,
  };
  await db.instance.createMany({
    data: rentals.map(({ id, label }) => ({
      ...since,
      vastId: id,
      label,
      managed: true,
      state: "running" as const,
      rentedBy: "planner",
      dollarsPerHour: 0.5,
      benchmarkJobsPerHour: 60,
      listedAt: now,
      billedUntil: now,
    })),
  });
  for (const statement of RECORDS) await db.$executeRawUnsafe(statement, now);
  await db.$executeRaw`VACUUM ANALYZE`;
}
