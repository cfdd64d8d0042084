import { signInIfNeeded } from "./errors";
import { api, isLive, queryClient } from "./trpc";

const RECONNECT_MS = 1_500;

/**
 * Reloads every live query whenever the server reports a change, and keeps reconnecting. The server also
 * reports one at the start of each connection, so changes made while disconnected are picked up.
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
    // A browser allows six connections to one address, so a hidden tab closes its own.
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

/** Runs one round of reloads at a time, so a slow server is not flooded and no reload cancels another. */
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
