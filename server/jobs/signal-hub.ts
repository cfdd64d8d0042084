import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { describeError } from "@/server/core/errors";
import type { JobName, Signals } from "@/server/core/signals";
import type { Database, ServerDatabase } from "@/server/db/database";

const CHANNEL = "fleetwarden";

/** Signals raised this close together travel to the other replicas as one notification. */
const BATCH_MS = 50;

type Signal = JobName | "changed";

export interface SignalHub extends Signals {
  /** `onChange` and `onNudge` each return a function that stops the listener. */
  onChange(listener: () => void): () => void;
  onNudge(listener: (job: JobName) => void): () => void;
  close(): Promise<void>;
}

/** Carries signals to this process's listeners and, on PostgreSQL, to every other replica's. */
export function createSignalHub(database: Database, log: Logger): SignalHub {
  const listeners = new Set<(signal: Signal) => void>();
  const deliver = (signal: Signal): void => {
    for (const listener of listeners) listener(signal);
  };
  const relay = database.kind === "postgresql" ? startRelay(database, deliver, log) : null;

  function raise(signal: Signal): void {
    deliver(signal);
    relay?.send(signal);
  }

  function subscribe(listener: (signal: Signal) => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  return {
    nudge: raise,
    changed: () => raise("changed"),
    onChange: (listener) => subscribe((signal) => signal === "changed" && listener()),
    onNudge: (listener) => subscribe((signal) => signal !== "changed" && listener(signal)),
    close: async () => relay?.close(),
  };
}

function startRelay(
  database: ServerDatabase,
  deliver: (signal: Signal) => void,
  log: Logger,
): { send(signal: Signal): void; close(): Promise<void> } {
  const self = randomUUID();
  const unsent = new Set<Signal>();
  let timer: NodeJS.Timeout | undefined;

  const stopListening = database.listen(CHANNEL, {
    onConnect: () => deliver("changed"),
    onMessage(payload) {
      const [sender, ...signals] = payload.split(" ");
      if (sender !== self) for (const signal of signals) deliver(signal as Signal);
    },
  });

  async function flush(): Promise<void> {
    clearTimeout(timer);
    if (unsent.size === 0) return;
    const payload = [self, ...unsent].join(" ");
    unsent.clear();
    try {
      await database.db.$executeRaw`SELECT pg_notify(${CHANNEL}, ${payload})`;
    } catch (error) {
      log.debug({ error: describeError(error) }, "The other replicas missed a signal");
    }
  }

  return {
    send(signal) {
      if (unsent.size === 0) timer = setTimeout(flush, BATCH_MS);
      unsent.add(signal);
    },
    async close() {
      await Promise.all([flush(), stopListening()]);
    },
  };
}
