import { signInIfNeeded } from "./errors";
import { api, isLive, queryClient } from "./trpc";

const RECONNECT_MS = 1_500;

/**
 * Reads every live query again whenever the server says that something changed, and reconnects for as long as
 * it takes. The server speaks at the start of each connection, so nothing missed meanwhile stays missed.
 */
export function followChanges(onConnected: (connected: boolean) => void): () => void {
  let subscription: { unsubscribe(): void } | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let wasLost = false;

  function disconnect(): void {
    clearTimeout(retry);
    subscription?.unsubscribe();
  }

  function lost(error?: unknown): void {
    signInIfNeeded(error);
    wasLost = true;
    onConnected(false);
    clearTimeout(retry);
    retry = setTimeout(connect, RECONNECT_MS);
  }

  function connect(): void {
    disconnect();
    // A browser allows six connections to one address, so tabs that nobody looks at give theirs up.
    if (document.hidden) return;
    subscription = api.system.changed.subscribe(undefined, {
      onData() {
        clearTimeout(retry);
        // A read that went out over the dead connection may never end, and would hold up every later one.
        if (wasLost) queryClient.cancelQueries({ predicate: isLive });
        wasLost = false;
        onConnected(true);
        refresh();
      },
      onConnectionStateChange: ({ error }) => error && lost(error),
      onError: lost,
      onComplete: lost,
    });
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    disconnect();
  };
}

let reading = false;
let changedAgain = false;

/** One round of reads at a time: a slow server is never buried, and a read is never cut short by the next. */
async function refresh(): Promise<void> {
  changedAgain = true;
  if (reading) return;
  reading = true;
  while (changedAgain) {
    // A read that is already under way may have missed this change.
    changedAgain = queryClient.isFetching({ type: "active", predicate: isLive }) > 0;
    await queryClient.invalidateQueries({ predicate: isLive }, { cancelRefetch: false });
    if (changedAgain) await new Promise((resolve) => setTimeout(resolve, 50));
  }
  reading = false;
}
