import { SECOND_MS } from "@/server/core/clock";
import type { SourceNotice } from "../types";
import { readByName } from "./by-name";
import {
  BINDINGS,
  type HeldTasks,
  heldTasksReader,
  readBindings,
  SEPARATORS,
  startTimesIn,
} from "./celery-messages";
import { connectToRedis, REDIS_ADDRESS, type Redis } from "./redis";
import { keySearch, literally } from "./redis-search";
import type { Broker, QueueCounts, QueueKind, QueueSettings } from "./types";

/** Celery's own exchanges, for remote control and events. */
const INTERNAL = /(\.pidbox|celeryev)$/;

/** A queue is one list per priority. We read every possible list, so that the operator need not configure them. */
const LIST_SUFFIXES = [
  "",
  ...SEPARATORS.flatMap((separator) => [..."123456789"].map((step) => separator + step)),
];

export const CELERY_EARLY_ACK: SourceNotice = {
  code: "early_ack",
  status: "warn",
  message:
    "Celery's late acknowledgement is not confirmed. Without `task_acks_late`, the broker shows no running task, and one whose machine fails is lost.",
  fix: "Give the workers `task_acks_late = True` and `worker_prefetch_multiplier = 1`, then turn on the setting `celery_acks_late`.",
};

export const celery: QueueKind = {
  title: "Celery",
  address: REDIS_ADDRESS,
  open(address) {
    const reader = readByName(celeryBroker(connectToRedis(address)));
    return {
      ...reader,
      async read(now, settings) {
        const reading = await reader.read(now, settings);
        // Nothing in Redis tells a task that runs unacknowledged from one that was fetched ahead, so we must be told.
        if (settings.celery_acks_late) return reading;
        return { ...reading, notices: [...(reading.notices ?? []), CELERY_EARLY_ACK] };
      },
    };
  },
};

function celeryBroker(redis: Redis): Broker {
  const search = keySearch(redis);
  const readHeld = heldTasksReader(redis);

  const list: Broker["list"] = async ({ queue_prefix }) => {
    const { keys, complete } = await search(`${literally(queue_prefix ?? "")}${BINDINGS}*`);
    const bindings = await Promise.all(
      keys.filter((key) => !INTERNAL.test(key)).map((key) => readBindings(redis, key)),
    );
    return { names: [...new Set(bindings.flat().map(({ queue }) => queue))].sort(), complete };
  };

  /** Redis drops an empty list, but the queue's binding to its exchange stays. */
  async function isDeclared(name: string, settings: QueueSettings): Promise<boolean> {
    const hasOwnExchange = await redis.call<number>(
      "EXISTS",
      `${settings.queue_prefix ?? ""}${BINDINGS}${name}`,
    );
    return hasOwnExchange === 1 || (await list(settings)).names.includes(name);
  }

  return {
    list,
    async count(name, now, settings) {
      const prefix = settings.queue_prefix ?? "";
      const keys = LIST_SUFFIXES.map((suffix) => prefix + name + suffix);
      const lengths = await Promise.all(keys.map((key) => lengthOf(redis, key)));
      const starts = await Promise.all(
        keys.map((key, index) => (lengths[index] ? startTimesIn(redis, key) : [])),
      );
      const listed = { jobs: lengths.reduce((sum, jobs) => sum + jobs, 0), startTimesMs: starts.flat() };
      const held = await readHeld(prefix, now);
      const isInUse = listed.jobs > 0 || held.tasks.some(({ queue }) => queue === name);
      if (!isInUse && !(await isDeclared(name, settings))) return null;
      return toCounts(name, listed, held, now.getTime(), settings);
    },
    close: () => redis.close(),
  };
}

/** Another program in the same database may have a key such as `render:3` that is no list. */
async function lengthOf(redis: Redis, key: string): Promise<number> {
  return (await redis.call<string>("TYPE", key)) === "list" ? redis.call<number>("LLEN", key) : 0;
}

function toCounts(
  name: string,
  listed: { jobs: number; startTimesMs: number[] },
  held: HeldTasks,
  nowMs: number,
  settings: Pick<QueueSettings, "celery_acks_late" | "celery_visibility_seconds">,
): QueueCounts {
  const own = held.tasks.filter(({ queue }) => queue === name);
  const due = own.filter(({ startMs }) => (startMs ?? 0) <= nowMs);
  const expiredBeforeMs = nowMs - settings.celery_visibility_seconds * SECOND_MS;
  const expired = due.filter(({ deliveredMs }) => deliveredMs < expiredBeforeMs);
  const running = due.length - expired.length;
  const seesAll =
    settings.celery_acks_late && held.complete && held.tasks.every(({ queue }) => queue !== null);

  const listedLater = listed.startTimesMs.filter((ms) => ms > nowMs);
  const later = [
    ...listedLater,
    ...own.flatMap(({ startMs }) => (startMs !== null && startMs > nowMs ? startMs : [])),
  ];
  const byMinute = new Map<number, number>();
  for (const ms of later) {
    const inSeconds = Math.ceil((ms - nowMs) / SECOND_MS / 60) * 60;
    byMinute.set(inSeconds, (byMinute.get(inSeconds) ?? 0) + 1);
  }
  return {
    name,
    waiting: Math.max(0, listed.jobs - listedLater.length) + expired.length,
    // If some running tasks may be hidden, the count is only a lower bound, so zero means unknown.
    running: seesAll || running > 0 ? running : null,
    // A message does not say when it was sent.
    waitingSinceMs: null,
    completedLast15m: null,
    upcoming: [...byMinute].map(([inSeconds, jobs]) => ({ inSeconds, jobs })),
    paused: false,
  };
}
