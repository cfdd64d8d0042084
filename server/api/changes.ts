import { authorize } from "./access";
import type { ApiContext } from "./types";

/** A burst of writes makes a console read again a few times a second, not once for each. */
const MIN_GAP_MS = 300;

/**
 * Yields once at the start, so that a console that reconnects catches up, and then after changes.
 * It ends when the client leaves or the process shuts down, and fails once the token is revoked.
 */
export async function* changes(api: ApiContext, left?: AbortSignal): AsyncGenerator<{ at: string }> {
  const { clock, shutdown } = api.ctx;
  let isChanged = true;
  let wake = (): void => {};
  const poke = (): void => {
    isChanged = true;
    wake();
  };
  const stopListening = api.onChange(poke);
  for (const signal of [left, shutdown]) signal?.addEventListener("abort", poke);

  try {
    while (true) {
      if (!isChanged) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (left?.aborted || shutdown.aborted) return;
      isChanged = false;
      if (!(await api.isStillSignedIn())) authorize(null, "read");
      yield { at: clock.now().toISOString() };
      await clock.sleep(MIN_GAP_MS);
    }
  } finally {
    stopListening();
    for (const signal of [left, shutdown]) signal?.removeEventListener("abort", poke);
  }
}
