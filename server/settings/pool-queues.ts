import type { QueueSources } from "@/server/core/config";
import { plainText, truncate } from "@/server/core/text";
import type { Pool } from "./pools";

/** The variable that holds a pool's own queue address. */
export function queueVariableOf(name: string): string {
  return `QUEUE_URL_${name.toUpperCase().replaceAll("-", "_")}`;
}

function variableOf({ name }: Pool, { shared, own }: QueueSources): string {
  return (Object.hasOwn(own, name) ? own[name] : shared) ?? "";
}

/** Equal for two pools that choose their `queue_names` among the same queues or job types. */
function sourceOf(pool: Pool, sources: QueueSources): string {
  const { settings } = pool;
  const variable = variableOf(pool, sources);
  if (variable === "PROMETHEUS_URL") return JSON.stringify([variable, settings.prometheus_query]);
  if (variable !== "" && !variable.startsWith("QUEUE_URL")) return variable;
  const { queue_kind, queue_sql, queue_prefix } = settings;
  if (queue_kind === "sql") return JSON.stringify([variable, queue_kind, queue_sql]);
  const prefix = queue_kind === "bullmq" ? (queue_prefix ?? "bull") : queue_kind === "celery" && queue_prefix;
  return JSON.stringify([variable, queue_kind, prefix]);
}

/** The queues or job types that other pools take from this pool's source. An empty `queue_names` leaves them out. */
export function namedByOthers(pool: Pool, pools: readonly Pool[], sources: QueueSources): string[] {
  const source = sourceOf(pool, sources);
  return pools
    .filter((other) => other.name !== pool.name && !other.deleting && sourceOf(other, sources) === source)
    .flatMap((other) => other.settings.queue_names);
}

/** The pool that would serve this one's queues if it named them no more. */
export function heirOf(pool: Pool, pools: readonly Pool[], sources: QueueSources): Pool | undefined {
  return pools.find(
    (other) =>
      other.name !== pool.name &&
      !other.deleting &&
      other.settings.queue_names.length === 0 &&
      sourceOf(other, sources) === sourceOf(pool, sources),
  );
}

/** A sentence for each queue or job type that two pools would serve. A pool that is being deleted serves none. */
export function queueClashes(pools: readonly Pool[], sources: QueueSources): string[] {
  const servers = new Map<string, string>();
  const clashes: string[] = [];
  for (const pool of pools.filter(({ deleting }) => !deleting)) {
    const { queue_names } = pool.settings;
    // A query's figures cannot be split by name.
    const isQuery = variableOf(pool, sources) === "PROMETHEUS_URL";
    for (const queue of queue_names.length > 0 && !isQuery ? new Set(queue_names) : [null]) {
      const key = JSON.stringify([sourceOf(pool, sources), queue]);
      const first = servers.get(key);
      if (first === undefined) servers.set(key, pool.name);
      else
        clashes.push(isQuery ? describeSameQuery(first, pool.name) : describeClash(first, pool.name, queue));
    }
  }
  return clashes;
}

function describeSameQuery(first: string, second: string): string {
  return `the pools ${first} and ${second} would both rent for the same jobs, since Prometheus has no queues by name. Give each its own prometheus_query`;
}

function describeClash(first: string, second: string, queue: string | null): string {
  const both = `the pools ${first} and ${second} would both serve`;
  if (queue !== null) {
    return `${both} "${truncate(plainText(queue), 80)}". A queue or job type belongs to one pool`;
  }
  return `${both} every queue or job type that no pool names. Name the ones that ${second} serves, or give it its own address in ${queueVariableOf(second)} and restart`;
}
