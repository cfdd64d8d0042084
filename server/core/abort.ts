import { addAbortListener, setMaxListeners } from "node:events";

/**
 * Gives `body` a signal that aborts after `ms` or with `parent`. It uses real time, as it limits real I/O.
 */
export async function withDeadline<T>(
  ms: number,
  parent: AbortSignal,
  body: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // AbortSignal.any is avoided: on Node 20, a timeout signal inside it can be collected before it fires.
  const deadline = new AbortController();
  const abort = (): void => deadline.abort(new Error(`no answer within ${ms / 1_000} s`));
  const timer = setTimeout(abort, ms);
  // Fifty diagnoses may wait on one shutdown signal, and Node would warn of a leak at eleven.
  setMaxListeners(0, parent);
  parent.addEventListener("abort", abort);
  if (parent.aborted) abort();
  try {
    return await body(deadline.signal);
  } finally {
    clearTimeout(timer);
    parent.removeEventListener("abort", abort);
  }
}

/** Stops waiting for a call that cannot be cancelled, and throws the signal's reason. The call itself goes on. */
export function unlessAborted<T>(signal: AbortSignal, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const listening = addAbortListener(signal, () => reject(signal.reason));
    call.then(resolve, reject).finally(() => listening[Symbol.dispose]());
  });
}

export function within<T>(ms: number, parent: AbortSignal, call: Promise<T>): Promise<T> {
  return withDeadline(ms, parent, (signal) => unlessAborted(signal, call));
}
