import { missingName, slipGuard } from "./names";
import { onlyTypes, withoutTypes } from "./only-types";
import type { Reply } from "./reply-schema";
import { jobsHeldBy } from "./totals";
import { BARE_READING, type DemandReading } from "./types";

/** Turns a reply into a reading of the job types in `names`, or else of all but those in `except`. */
export type ReplyReader = (
  body: Reply,
  names: string[],
  now: Date,
  except?: readonly string[],
) => DemandReading;

/** Reads the replies of `DEMAND_URL`, or of a query, for one pool. */
export function replyReader(): ReplyReader {
  const refuseSlip = slipGuard();
  // A breakdown often omits a type that has no jobs, so a name that has appeared once is not misspelt.
  let shown: string[] = [];
  return (body, names, now, except = []) => {
    if (names.length === 0) return toReading(except.length > 0 ? withoutTypes(body, except) : body);

    const served = onlyTypes(body, names);
    const types = body.queue.map(({ type }) => type);
    shown = names.filter((type) => shown.includes(type) || types.includes(type));
    const others = types.filter((type) => !names.includes(type));
    const missing = names
      .filter((type) => !shown.includes(type))
      .map((type) => missingName("job type", type, others));
    if (shown.length === 0) refuseSlip(missing, now);
    return {
      ...toReading(served),
      notices: missing.flatMap(({ nearest, notice }) => (nearest ? notice : [])),
    };
  };
}

function toReading(body: Reply): DemandReading {
  const workers = body.workers?.map((row) => ({
    id: row.id,
    name: row.id,
    alive: row.alive ?? true,
    cordoned: false,
    jobTypes: row.job_types ?? null,
    jobsHeld: row.running ?? null,
    completedLast15m: row.completed_last_15m ?? null,
    failedLast15m: row.failed_last_15m ?? null,
  }));
  const toDue = (list: Reply["upcoming"]): DemandReading["upcoming"] =>
    (list ?? []).map((row) => ({ inSeconds: row.in_seconds, jobs: row.jobs }));
  return {
    ...BARE_READING,
    pending: body.pending,
    running: body.running ?? jobsHeldBy(workers ?? null),
    oldestPendingSeconds: body.oldest_pending_seconds ?? null,
    completedLast15m: body.completed_last_15m ?? null,
    completedLastHour: body.completed_last_hour ?? null,
    workers: workers ?? null,
    queue: body.queue.map((row) => ({
      type: row.type,
      pending: row.pending ?? 0,
      running: row.running ?? 0,
      oldestPendingSeconds: row.oldest_pending_seconds ?? null,
      followsCapacity: row.follows_capacity ?? false,
      completedLast15m: row.completed_last_15m ?? null,
    })),
    followsCapacity: body.queue.some((row) => row.follows_capacity),
    pipeline: body.pipeline,
    upcoming: toDue(body.upcoming),
    deadlines: toDue(body.deadlines),
  };
}
