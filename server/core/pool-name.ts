/** The pool that the top-level settings describe. It always exists, and cannot be deleted. */
export const DEFAULT_POOL = "default";
