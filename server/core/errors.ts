/** An error that a caller can act on: an HTTP status, a stable code, and a sentence that says what to do. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Returns an error's message followed by those of its causes, since `fetch` says only "fetch failed". */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const own =
    error.message || (error instanceof AggregateError ? describeError(error.errors[0]) : error.name);
  if (!(error.cause instanceof Error)) return own;
  const cause = describeError(error.cause);
  return own.includes(cause) ? own : `${own}: ${cause}`;
}
