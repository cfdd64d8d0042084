import { z } from "zod";
import { parseJson } from "@/server/core/body";
import { MINUTE_MS } from "@/server/core/clock";
import { readByName } from "./by-name";
import { connectToRedis, REDIS_ADDRESS, type Redis } from "./redis";
import { keySearch, literally } from "./redis-search";
import { earliest, readSchedule, timeOrNull } from "./schedule";
import { type Broker, COMPLETED_WINDOW_MS, type QueueCounts, type QueueKind } from "./types";

const DEFAULT_PREFIX = "bull";

/** The low 12 bits of a delayed job's score keep the order within a millisecond. */
const DELAYED_SCORE_PER_MS = 0x1000;
/** The low 32 bits of a prioritized job's score keep the order within a priority. */
const SCORE_PER_PRIORITY = 0x1_0000_0000;

const MAX_LOCKS = 5_000;
const MAX_PRIORITIES = 10;
const MAX_EVENTS = 1_000;

const jobOptions = z
  .object({ delay: z.number().optional(), removeOnComplete: z.unknown().optional() })
  .catch({});

export const bullmq: QueueKind = {
  title: "BullMQ",
  address: REDIS_ADDRESS,
  open: (address) => readByName(bullmqBroker(connectToRedis(address))),
};

/** BullMQ forbids a colon in a name, so `PREFIX:NAME` can stand for a queue under another prefix. */
function bullmqBroker(redis: Redis): Broker {
  const search = keySearch(redis);
  const prefixOf = (setting: string | null): string => `${(setting ?? DEFAULT_PREFIX).replace(/:$/, "")}:`;
  return {
    async list({ queue_prefix }) {
      const prefix = prefixOf(queue_prefix);
      const { keys, complete } = await search(`${queue_prefix ? literally(prefix) : "*:"}*:meta`);
      const bases = keys.map((key) => key.slice(0, -":meta".length));
      const real = await Promise.all(bases.map((base) => isQueue(redis, base)));
      const nameOf = (base: string): string =>
        base.startsWith(prefix) && !base.includes(":", prefix.length) ? base.slice(prefix.length) : base;
      return { names: bases.filter((_, index) => real[index]).map(nameOf), complete };
    },
    async count(name, now, { queue_prefix }) {
      const base = name.includes(":") ? name : prefixOf(queue_prefix) + name;
      const traces = await Promise.all(
        ["meta", "id"].map((key) => redis.call<number>("EXISTS", `${base}:${key}`)),
      );
      return traces.includes(1) ? { name, ...(await countQueue(redis, base, now)) } : null;
    },
    close: () => redis.close(),
  };
}

/** Other programs have keys that end in `:meta` too. */
async function isQueue(redis: Redis, base: string): Promise<boolean> {
  const isHash = (await redis.call<string>("TYPE", `${base}:meta`)) === "hash";
  return isHash && (await redis.call<number>("HEXISTS", `${base}:meta`, "opts.maxLenEvents")) === 1;
}

async function countQueue(redis: Redis, base: string, now: Date): Promise<Omit<QueueCounts, "name">> {
  // Read the states in the order in which a job moves, so that a moving job is counted twice rather than missed.
  const delayed = await readSchedule(redis, `${base}:delayed`, now, DELAYED_SCORE_PER_MS);
  const [paused, plain, setAside, prioritized, active] = await Promise.all([
    redis.call<number>("HEXISTS", `${base}:meta`, "paused"),
    redis.call<number>("LLEN", `${base}:wait`),
    // Version 5 keeps a paused queue's jobs here.
    redis.call<number>("LLEN", `${base}:paused`),
    redis.call<number>("ZCARD", `${base}:prioritized`),
    redis.call<number>("LLEN", `${base}:active`),
  ]);
  const stranded = active > 0 ? await strandedJobs(redis, base) : [];
  const ends =
    plain > 0
      ? await Promise.all([-1, 0].map((end) => redis.call<string | null>("LINDEX", `${base}:wait`, end)))
      : [];
  // Before version 5, a marker that is not a job may sit at the front of the list to wake a worker.
  const markers = Number(ends[0]?.startsWith("0:") ?? false);
  const candidates = [
    ...ends,
    ...(prioritized > 0 ? await firstOfEachPriority(redis, base) : []),
    ...stranded.slice(-1),
  ];
  const readyTimes = await Promise.all(
    candidates.map((id) => (id === null ? null : readyAtMs(redis, base, id))),
  );
  return {
    waiting: plain - markers + setAside + prioritized + delayed.due + stranded.length,
    running: Math.max(0, active - stranded.length),
    waitingSinceMs: earliest([delayed.dueSinceMs, ...readyTimes]),
    completedLast15m: await completedJobs(redis, base, now),
    upcoming: delayed.upcoming,
    paused: paused === 1,
  };
}

/** Active jobs whose lock has run out. Only another worker would free them, and there may be none. */
async function strandedJobs(redis: Redis, base: string): Promise<string[]> {
  const activeJobs = (): Promise<string[]> => redis.call("LRANGE", `${base}:active`, -MAX_LOCKS, -1);
  const ids = await activeJobs();
  if (ids.length === 0) return [];
  const locks = await redis.call<(string | null)[]>("MGET", ...ids.map((id) => `${base}:${id}:lock`));
  const unlocked = ids.filter((_, index) => locks[index] === null);
  if (unlocked.length === 0) return [];
  // A job that finished in between has lost its lock too.
  const stillActive = new Set(await activeJobs());
  return unlocked.filter((id) => stillActive.has(id));
}

/** Returns the first job of each priority, from the lowest priority up, since those wait longest. */
async function firstOfEachPriority(redis: Redis, base: string): Promise<string[]> {
  const key = `${base}:prioritized`;
  const ids: string[] = [];
  let below = "+inf";
  for (let step = 0; step < MAX_PRIORITIES; step++) {
    const [, last] = await redis.call<string[]>(
      "ZREVRANGEBYSCORE",
      key,
      below,
      "-inf",
      "WITHSCORES",
      "LIMIT",
      0,
      1,
    );
    if (last === undefined) break;
    const floor = Number(last) - (Number(last) % SCORE_PER_PRIORITY);
    ids.push(...(await redis.call<string[]>("ZRANGEBYSCORE", key, floor, "+inf", "LIMIT", 0, 1)));
    below = `(${floor}`;
  }
  return ids;
}

async function readyAtMs(redis: Redis, base: string, id: string): Promise<number | null> {
  const [createdMs, options] = await redis.call<(string | null)[]>(
    "HMGET",
    `${base}:${id}`,
    "timestamp",
    "opts",
  );
  return createdMs
    ? timeOrNull(Number(createdMs) + (jobOptions.parse(parseJson(options ?? "")).delay ?? 0))
    : null;
}

/** The set of completed jobs lacks those that were removed, so the event log and the metrics come first. */
async function completedJobs(redis: Redis, base: string, now: Date): Promise<number | null> {
  const sinceMs = now.getTime() - COMPLETED_WINDOW_MS;
  const [kept, events] = await Promise.all([
    redis.call<number>("ZCOUNT", `${base}:completed`, sinceMs, "+inf"),
    redis.call<[string, string[]][]>("XREVRANGE", `${base}:events`, "+", sinceMs, "COUNT", MAX_EVENTS),
  ]);
  const logged = events.filter(([, [, event]]) => event === "completed").length;
  if (events.length < MAX_EVENTS) return Math.max(kept, logged);

  const measured = await measuredJobs(redis, base, now);
  if (measured !== null) return Math.max(kept, logged, measured);
  const [newest] = await redis.call<string[]>("ZRANGE", `${base}:completed`, -1, -1);
  if (newest === undefined || kept < logged) return null;
  const options = await redis.call<string | null>("HGET", `${base}:${newest}`, "opts");
  const removesSome = Boolean(jobOptions.parse(parseJson(options ?? "")).removeOnComplete);
  const keepsWholeWindow = (await redis.call<number>("ZCARD", `${base}:completed`)) > kept;
  return !removesSome || keepsWholeWindow ? kept : null;
}

/** Workers with the `metrics` option keep a running count, and a list of what each past minute added to it. */
async function measuredJobs(redis: Redis, base: string, now: Date): Promise<number | null> {
  const key = `${base}:metrics:completed`;
  const [count, listedCount, listedAtMs] = await redis.call<(string | null)[]>(
    "HMGET",
    key,
    "count",
    "prevCount",
    "prevTS",
  );
  if (!listedAtMs) return null;
  const minutesLeft = Math.floor((COMPLETED_WINDOW_MS - (now.getTime() - Number(listedAtMs))) / MINUTE_MS);
  if (minutesLeft < 0) return 0;
  const minutes = (await redis.call<string[]>("LRANGE", `${key}:data`, 0, 14)).slice(0, minutesLeft);
  const jobs = minutes.reduce((sum, added) => sum + Number(added), Number(count) - Number(listedCount));
  return Number.isFinite(jobs) ? jobs : null;
}
