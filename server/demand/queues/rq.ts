import { SECOND_MS } from "@/server/core/clock";
import { MAX_QUEUES, readByName } from "./by-name";
import { connectToRedis, REDIS_ADDRESS, type Redis } from "./redis";
import { earliest, readSchedule, timeOrNull } from "./schedule";
import { type Broker, COMPLETED_WINDOW_MS, type QueueCounts, type QueueKind } from "./types";

const QUEUE_KEY = "rq:queue:";
const MAX_FINISHED = 500;

export const rq: QueueKind = {
  title: "RQ",
  address: REDIS_ADDRESS,
  open: (address) => readByName(rqBroker(connectToRedis(address))),
};

function rqBroker(redis: Redis): Broker {
  const histories = new Map<string, History>();
  return {
    async list() {
      const keys = await redis.call<string[]>("SRANDMEMBER", "rq:queues", MAX_QUEUES + 1);
      return { names: keys.map((key) => key.slice(QUEUE_KEY.length)).sort(), complete: true };
    },
    async count(name, now) {
      const traces = await Promise.all([
        redis.call<number>("SISMEMBER", "rq:queues", QUEUE_KEY + name),
        redis.call<number>("EXISTS", `rq:workers:${name}`),
        redis.call<number>("EXISTS", `rq:scheduled:${name}`),
      ]);
      if (!traces.includes(1)) return null;
      const history = histories.get(name) ?? { endTimes: new Map(), keepsResults: false, lostTrackAtMs: 0 };
      histories.set(name, history);
      const counts = await countQueue(redis, name, now);
      return { ...counts, completedLast15m: await completedJobs(redis, name, now, history) };
    },
    close: () => redis.close(),
  };
}

async function countQueue(
  redis: Redis,
  name: string,
  now: Date,
): Promise<Omit<QueueCounts, "completedLast15m">> {
  const nowSeconds = now.getTime() / SECOND_MS;
  const scheduled = await readSchedule(redis, `rq:scheduled:${name}`, now, 1 / SECOND_MS);
  const [queued, beingTaken, running, abandoned, suspended, ...ends] = await Promise.all([
    redis.call<number>("LLEN", QUEUE_KEY + name),
    redis.call<number>("LLEN", `${QUEUE_KEY}${name}:intermediate`),
    // A started job's score is the time at which its worker's last heartbeat expires.
    redis.call<number>("ZCOUNT", `rq:wip:${name}`, `(${nowSeconds}`, "+inf"),
    redis.call<number>("ZCOUNT", `rq:wip:${name}`, "-inf", nowSeconds),
    redis.call<number>("EXISTS", "rq:suspended"),
    // `at_front` puts a new job before the oldest, so both ends are looked at.
    redis.call<string[]>("LRANGE", QUEUE_KEY + name, 0, 9),
    redis.call<string[]>("LRANGE", QUEUE_KEY + name, -1, -1),
  ]);
  const enqueued = await Promise.all(ends.flat().map((id) => jobTimeMs(redis, id, "enqueued_at")));
  return {
    name,
    waiting: queued + beingTaken + abandoned + scheduled.due,
    running,
    waitingSinceMs: earliest([scheduled.dueSinceMs, ...enqueued]),
    upcoming: scheduled.upcoming,
    paused: suspended === 1,
  };
}

async function jobTimeMs(redis: Redis, id: string, field: string): Promise<number | null> {
  return timeOrNull(Date.parse((await redis.call<string | null>("HGET", `rq:job:${id}`, field)) ?? ""));
}

interface History {
  endTimes: Map<string, number>;
  /** With `result_ttl=0` a finished job leaves no trace, and finding none then proves nothing. */
  keepsResults: boolean;
  /** When more jobs had finished between two readings than one reading looks at. */
  lostTrackAtMs: number;
}

/** RQ forgets a finished job after 500 s by default, so the ones that were seen are remembered here. */
async function completedJobs(
  redis: Redis,
  name: string,
  now: Date,
  history: History,
): Promise<number | null> {
  const { endTimes } = history;
  const sinceMs = now.getTime() - COMPLETED_WINDOW_MS;
  const latest = new Set(await redis.call<string[]>("ZRANGE", `rq:finished:${name}`, -MAX_FINISHED, -1));
  const unseen = [...latest].filter((id) => !endTimes.has(id));
  const ended = await Promise.all(unseen.map((id) => jobTimeMs(redis, id, "ended_at")));
  for (const [index, id] of unseen.entries()) endTimes.set(id, ended[index] ?? 0);
  for (const [id, ms] of endTimes) if (ms < sinceMs && !latest.has(id)) endTimes.delete(id);

  // Results that are kept for ever all have one score, so the last of them are not the latest.
  const isUnordered =
    latest.size === MAX_FINISHED &&
    (await redis.call<number>("ZCOUNT", `rq:finished:${name}`, "+inf", "+inf")) > 0;
  const isOverrun = ended.filter((ms) => (ms ?? 0) >= sinceMs).length === MAX_FINISHED;
  if (isOverrun || isUnordered) history.lostTrackAtMs = now.getTime();
  history.keepsResults ||= latest.size > 0;
  if (!history.keepsResults || history.lostTrackAtMs >= sinceMs) return null;
  return [...endTimes.values()].filter((ms) => ms >= sinceMs).length;
}
