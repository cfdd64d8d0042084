import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Redis } from "./redis";
import type { QueueCounts } from "./types";

/** Delayed jobs are counted in spans ending this many minutes from now, so that many jobs cost no more than a few. */
const SPAN_ENDS_MINUTES = [1, 2, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360, 720, 1_440, Infinity];

export interface Schedule {
  due: number;
  dueSinceMs: number | null;
  upcoming: QueueCounts["upcoming"];
}

/** Reads a sorted set of jobs whose scores are the times at which they fall due. */
export async function readSchedule(
  redis: Redis,
  key: string,
  now: Date,
  scorePerMs: number,
): Promise<Schedule> {
  if ((await redis.call<number>("ZCARD", key)) === 0) return { due: 0, dueSinceMs: null, upcoming: [] };

  const ends = [0, ...SPAN_ENDS_MINUTES].map((minutes) => (now.getTime() + minutes * MINUTE_MS) * scorePerMs);
  const [due, ...later] = await Promise.all(
    ends.map(async (end, index) => {
      const span = [index === 0 ? "-inf" : `(${ends[index - 1]}`, end === Infinity ? "+inf" : end];
      const [jobs, [, score]] = await Promise.all([
        redis.call<number>("ZCOUNT", key, ...span),
        redis.call<string[]>("ZRANGEBYSCORE", key, ...span, "WITHSCORES", "LIMIT", 0, 1),
      ]);
      return { jobs, firstMs: timeOrNull(Number(score) / scorePerMs) };
    }),
  );
  return {
    due: due?.jobs ?? 0,
    dueSinceMs: due?.firstMs ?? null,
    upcoming: later.flatMap(({ jobs, firstMs }) =>
      jobs > 0 && firstMs !== null ? { inSeconds: (firstMs - now.getTime()) / SECOND_MS, jobs } : [],
    ),
  };
}

export function timeOrNull(ms: number): number | null {
  return Number.isFinite(ms) && ms > 0 ? ms : null;
}

export function earliest(timesMs: readonly (number | null)[]): number | null {
  return timeOrNull(Math.min(...timesMs.filter((ms) => ms !== null)));
}
