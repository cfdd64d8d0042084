import type { Reply } from "./reply-schema";
import { totalOf } from "./totals";

/** The reply as it would be if the queue held only these job types. */
export function onlyTypes(body: Reply, names: readonly string[]): Reply {
  if (body.queue.length === 0 && body.pending > 0) {
    throw new Error("queue_names is set, but the counts are not broken down by job type");
  }
  const queue = body.queue.filter(({ type }) => names.includes(type));
  const share = (field: "running" | "completed_last_15m"): number | null => {
    if (body[field] === 0) return 0;
    // A breakdown that falls short of the total may have left out the very type that is asked for.
    const whole = body.queue.length > 0 ? totalOf(body.queue.map((row) => row[field] ?? null)) : null;
    const isListed = queue.length === new Set(names).size;
    if (!isListed && (whole === null || whole < (body[field] ?? 0))) return null;
    return totalOf(queue.map((row) => row[field] ?? null));
  };
  const servesAll = queue.length > 0 && queue.length === body.queue.length;
  const isServed = ({ type }: { type: string | null }): boolean =>
    type === null ? servesAll : names.includes(type);
  const ages = queue.flatMap((row) => row.oldest_pending_seconds ?? []);
  return {
    ...body,
    queue,
    pending: queue.reduce((sum, row) => sum + (row.pending ?? 0), 0),
    running: share("running") ?? (servesAll ? body.running : null),
    oldest_pending_seconds:
      ages.length > 0 ? Math.max(...ages) : servesAll ? body.oldest_pending_seconds : null,
    completed_last_15m: share("completed_last_15m") ?? (servesAll ? body.completed_last_15m : null),
    completed_last_hour: servesAll ? body.completed_last_hour : null,
    upcoming: body.upcoming?.filter(isServed),
    deadlines: body.deadlines?.filter(isServed),
    workers: body.workers?.map((row) => ({
      ...row,
      job_types: row.job_types?.filter((type) => names.includes(type)),
    })),
  };
}

/** The reply without the job types that other pools serve. Jobs of no stated type stay in it. */
export function withoutTypes(body: Reply, names: readonly string[]): Reply {
  const isKept = ({ type }: { type: string | null }): boolean => type === null || !names.includes(type);
  const taken = body.queue.filter((row) => !isKept(row));
  const less = (field: "pending" | "running" | "completed_last_15m", total: number): number =>
    Math.max(0, total - taken.reduce((sum, row) => sum + (row[field] ?? 0), 0));
  const queue = body.queue.filter(isKept);
  const othersWait = taken.some(({ pending }) => pending);
  const ages = queue.flatMap((row) => row.oldest_pending_seconds ?? []);
  const oldest = ages.length > 0 ? Math.max(...ages) : null;
  return {
    ...body,
    queue,
    pending: less("pending", body.pending),
    running: body.running && less("running", body.running),
    oldest_pending_seconds: othersWait ? oldest : body.oldest_pending_seconds,
    completed_last_15m: body.completed_last_15m && less("completed_last_15m", body.completed_last_15m),
    completed_last_hour: taken.length > 0 ? null : body.completed_last_hour,
    upcoming: body.upcoming?.filter(isKept),
    deadlines: body.deadlines?.filter(isKept),
    workers: body.workers?.map((row) => ({
      ...row,
      job_types: row.job_types?.filter((type) => !names.includes(type)),
    })),
  };
}
