import { z } from "zod";
import { parseJson } from "@/server/core/body";
import { SECOND_MS } from "@/server/core/clock";
import type { Redis } from "./redis";
import { timeOrNull } from "./schedule";

/** The default of the transport option `sep`, and the one that Celery's manual suggests for priorities. */
export const SEPARATORS = ["\x06\x16", ":"];
export const BINDINGS = "_kombu.binding.";

const MAX_BINDINGS = 200;
const MAX_LISTED = 200;
const MAX_HELD = 2_000;

/** A message carries its task's arguments, which may be a whole image. */
const MAX_FETCHED_BYTES = 2 * 1024 * 1024;

const message = z.object({ headers: z.object({ eta: z.string().nullish() }) });
const delivery = z.tuple([z.unknown(), z.string().nullable(), z.string()]);

/** When a task with an `eta` or a `countdown` may start. A time without a zone is in UTC. */
function startMsOf(json: unknown): number | null {
  const eta = message.safeParse(json).data?.headers.eta;
  return eta ? timeOrNull(Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(eta) ? eta : `${eta}Z`)) : null;
}

/** The start times among the messages at the front of a list. They stay there only while no worker is up. */
export async function startTimesIn(redis: Redis, key: string): Promise<number[]> {
  const first = await redis.call<string | null>("LINDEX", key, -1);
  if (first === null) return [];
  const count = Math.min(MAX_LISTED, Math.floor(MAX_FETCHED_BYTES / (first.length + 1)));
  const texts = count > 1 ? await redis.call<string[]>("LRANGE", key, -count, -1) : [first];
  return texts.flatMap((text) => startMsOf(parseJson(text)) ?? []);
}

export async function readBindings(
  redis: Redis,
  key: string,
): Promise<{ routingKey: string; queue: string }[]> {
  const members = await redis.call<string[]>("SRANDMEMBER", key, MAX_BINDINGS);
  return members.flatMap((member) => {
    // A routing key, a pattern and a queue. Where there is no pattern, the names may hold the separator too.
    const separator = SEPARATORS.find((each) => member.includes(each));
    if (!separator) return [];
    const parts = member.split(member.includes(separator + separator) ? separator + separator : separator);
    return { routingKey: parts[0] ?? "", queue: parts.at(-1) ?? "" };
  });
}

interface Task {
  /** Null when its route does not lead plainly to one queue. */
  queue: string | null;
  startMs: number | null;
}

/** The tasks that workers have taken and not yet acknowledged, from all queues. */
export interface HeldTasks {
  tasks: (Task & { deliveredMs: number })[];
  complete: boolean;
}

/** Returns a reader of held tasks that runs once per reading, and fetches each message only once. */
export function heldTasksReader(redis: Redis): (prefix: string, now: Date) => Promise<HeldTasks> {
  const readings = new WeakMap<Date, Promise<HeldTasks>>();
  let known = new Map<string, Task>();

  async function read(prefix: string): Promise<HeldTasks> {
    const key = `${prefix}unacked_index`;
    const [total, ...ends] = await Promise.all([
      redis.call<number>("ZCARD", key),
      // The newest hold the running tasks, and the oldest those of dead workers.
      redis.call<string[]>("ZRANGE", key, -MAX_HELD / 2, -1, "WITHSCORES"),
      redis.call<string[]>("ZRANGE", key, 0, MAX_HELD / 2 - 1, "WITHSCORES"),
    ]);
    const flat = ends.flat();
    const deliveredMs = new Map(
      flat.flatMap((tag, index) => (index % 2 ? [] : [[tag, Number(flat[index + 1]) * SECOND_MS]])),
    );
    const unseen = [...deliveredMs.keys()].filter((tag) => !known.has(tag));
    const fetched = await fetchTasks(redis, prefix, unseen);
    known = new Map([...known, ...fetched.tasks].filter(([tag]) => deliveredMs.has(tag)));
    const tasks = [...known].map(([tag, task]) => ({ ...task, deliveredMs: deliveredMs.get(tag) ?? 0 }));
    return { tasks, complete: fetched.complete && total <= MAX_HELD };
  }

  return (prefix, now) => {
    const reading = readings.get(now) ?? read(prefix);
    readings.set(now, reading);
    return reading;
  };
}

async function fetchTasks(
  redis: Redis,
  prefix: string,
  tags: string[],
): Promise<{ tasks: Map<string, Task>; complete: boolean }> {
  const key = `${prefix}unacked`;
  const sizes = await Promise.all(tags.map((tag) => redis.call<number>("HSTRLEN", key, tag)));
  let bytes = 0;
  const affordable = tags.filter((_, index) => {
    const fits = bytes < MAX_FETCHED_BYTES;
    bytes += sizes[index] ?? 0;
    return fits;
  });
  const texts = affordable.length > 0 ? await redis.call<(string | null)[]>("HMGET", key, ...affordable) : [];

  const tasks = new Map<string, Task>();
  const exchanges = new Map<string, Awaited<ReturnType<typeof readBindings>>>();
  for (const [index, tag] of affordable.entries()) {
    const text = texts[index];
    if (!text) continue;
    const [json, exchange, routingKey] = delivery.safeParse(parseJson(text)).data ?? [];
    if (exchange && !exchanges.has(exchange))
      exchanges.set(exchange, await readBindings(redis, prefix + BINDINGS + exchange));
    const queue = exchange
      ? exchanges.get(exchange)?.find((each) => each.routingKey === routingKey)?.queue
      : routingKey;
    tasks.set(tag, { queue: queue ?? null, startMs: startMsOf(json) });
  }
  return { tasks, complete: affordable.length === tags.length };
}
