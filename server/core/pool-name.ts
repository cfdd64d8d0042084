/** The pool that the top-level settings describe. It always exists, and cannot be deleted. */
export const DEFAULT_POOL = "default";

/** Makes a key a pool's own. The pool `default` keeps the keys that were stored before there were pools. */
export function keyInPool(pool: string, key: string): string {
  return pool === DEFAULT_POOL ? key : `${pool}/${key}`;
}
