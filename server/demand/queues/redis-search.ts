import { describeError } from "@/server/core/errors";
import type { Redis } from "./redis";

const KEYS_PER_STEP = 2_000;
const ROUTINE_STEPS = 10;
const HURRIED_STEPS = 600;
const MAX_MATCHES = 1_000;

export type KeySearch = (pattern: string) => Promise<{ keys: string[]; complete: boolean }>;

/**
 * Finds the keys that match a pattern. Redis can only do that by walking over every key, and a backlog may be
 * millions of them. So the matches are remembered, and each call takes the walk a few steps further. It hurries
 * only at first, and when the number of keys has doubled, since a whole new queue may then have appeared.
 */
export function keySearch(redis: Redis): KeySearch {
  let walk = newWalk("");
  let turn: Promise<unknown> = Promise.resolve();

  async function advance(pattern: string): ReturnType<KeySearch> {
    if (walk.pattern !== pattern) walk = newWalk(pattern);
    const size = await redis.call<number>("DBSIZE");
    const isCurrent = (): boolean =>
      walk.coveredSize !== null && size <= 2 * walk.coveredSize + KEYS_PER_STEP;

    for (let step = 0; step < (isCurrent() ? ROUTINE_STEPS : HURRIED_STEPS); step++) {
      if (walk.cursor === "0") walk.sizeAtStart = size;
      const [cursor, keys] = await redis.call<[string, string[]]>(
        "SCAN",
        walk.cursor,
        "MATCH",
        pattern,
        "COUNT",
        KEYS_PER_STEP,
      );
      for (const key of keys) walk.found.add(key);
      if (walk.found.size > MAX_MATCHES) {
        walk = newWalk(pattern);
        throw new Error("it has too many keys that look like queues. Name the ones to serve in queue_names");
      }
      walk.cursor = cursor;
      if (cursor !== "0") continue;
      walk = { ...walk, known: walk.found, found: new Set(), coveredSize: walk.sizeAtStart };
      if (isCurrent()) break;
    }
    const keys = [...new Set([...walk.known, ...walk.found])].sort();
    return { keys, complete: isCurrent() && !(await isCluster(redis)) };
  }

  // A tick and a check may read at once, and they share the cursor.
  return (pattern) => {
    const result = turn.then(() => advance(pattern));
    turn = result.catch(() => {});
    return result;
  };
}

interface Walk {
  pattern: string;
  cursor: string;
  /** The matches of the last whole walk, and of this one so far. */
  known: Set<string>;
  found: Set<string>;
  /** How many keys there were when the last whole walk began, and when this one did. */
  coveredSize: number | null;
  sizeAtStart: number;
}

function newWalk(pattern: string): Walk {
  return { pattern, cursor: "0", known: new Set(), found: new Set(), coveredSize: null, sizeAtStart: 0 };
}

/**
 * A scan covers only one node of a cluster. Only a cluster rejects these two keys in one command, and this test needs
 * no extra permission.
 */
function isCluster(redis: Redis): Promise<boolean> {
  return redis.call("EXISTS", "a", "b").then(
    () => false,
    (error) => describeError(error).includes("CROSSSLOT"),
  );
}

/** Makes text match only itself in a pattern. */
export function literally(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}
