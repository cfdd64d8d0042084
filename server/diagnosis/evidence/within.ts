/** Stops waiting for a call that cannot be cancelled. This bounds real I/O, so it is real time that counts. */
export async function within<T>(ms: number, signal: AbortSignal, call: Promise<T>): Promise<T> {
  let giveUp = (): void => {};
  const givenUp = new Promise<never>((_, reject) => {
    giveUp = () => reject(new Error(`no answer within ${ms / 1_000} s`));
  });
  const timer = setTimeout(giveUp, signal.aborted ? 0 : ms);
  signal.addEventListener("abort", giveUp);
  try {
    return await Promise.race([call, givenUp]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}
