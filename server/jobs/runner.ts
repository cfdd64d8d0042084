import { setMaxListeners } from "node:events";
import { deliverAlerts } from "@/server/alerts/deliver";
import type { Context } from "@/server/context";
import { MINUTE_MS, SECOND_MS } from "@/server/core/clock";
import type { Database } from "@/server/db/database";
import { voidAbandonedLeases, voidLeases } from "@/server/db/lease";
import { maintain } from "@/server/db/maintain";
import { settleBooks } from "@/server/money/settle";
import { startDispatcher } from "./dispatcher";
import { clearInngestAlert, Handover } from "./handover";
import { startLinks } from "./links";
import type { ListenerPorts } from "./links/targets";
import { type Loop, logFailure, startLoop } from "./loop";
import { prune } from "./prune";
import { QUEUES } from "./queues";
import { reconcile } from "./reconcile";
import type { SignalHub } from "./signal-hub";
import { startTicker } from "./ticker";
import { createStorageWatch } from "./watch-storage";
import type { RemoteDriver } from "./work";

const CHORE_MS = 5 * SECOND_MS;
const UPKEEP_MS = 5 * MINUTE_MS;
const UPKEEPS_PER_PRUNE = 12;

export interface RunnerOptions {
  ctx: Context;
  hub: SignalHub;
  database: Database;
  /** Inngest, when it is configured. */
  remote?: RemoteDriver;
  /** Where tunnels deliver the worker protocol. */
  listener?: ListenerPorts;
}

export interface Runner {
  /** Starts nothing new, waits for what is running, and leaves this process's leases to the other replicas. */
  stop(): Promise<void>;
}

/** Every job has a loop of its own, so a slow model or a hung host delays nothing else. */
export function startRunner({ ctx, hub, database, remote, listener }: RunnerOptions): Runner {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const every = (ms: number, name: string, job: () => Promise<void>): Loop =>
    startLoop(ctx, name, signal, () => job().then(() => ms));

  const leave = database.kind === "postgresql" ? database.showPresence(ctx.processId) : null;
  const handover = remote ? new Handover(ctx, remote) : null;
  const loops = {
    reconcile: startTicker(ctx, signal, reconcile),
    action: startDispatcher(ctx, signal, QUEUES.action, handover),
    diagnosis: startDispatcher(ctx, signal, QUEUES.diagnosis, handover),
    agent: startDispatcher(ctx, signal, QUEUES.agent, handover),
    links: startLinks(ctx, signal, listener ?? null),
    alerts: every(CHORE_MS, "alerts", () => deliverAlerts(ctx)),
    storage: every(CHORE_MS, "storage", createStorageWatch(ctx, database)),
    upkeep: every(UPKEEP_MS, "upkeep", createUpkeep(ctx, database)),
    books: every(UPKEEP_MS, "books", () => settleBooks(ctx)),
    // Without Inngest, this only clears an alert left from when it was configured.
    inngest: handover
      ? every(CHORE_MS, "inngest", () => handover.register())
      : every(UPKEEP_MS, "inngest", () => clearInngestAlert(ctx)),
  };
  const peers =
    database.kind === "postgresql" ? every(CHORE_MS, "peers", () => takeOverFromTheDead(ctx)) : null;
  const stopListening = hub.onNudge((job) => loops[job]?.wake());

  return {
    async stop() {
      stopListening();
      stopping.abort();
      await Promise.all([
        ...Object.values(loops).map((loop) => loop.stopped),
        peers?.stopped,
        remote?.idle(),
      ]);
      await voidLeases(ctx, ctx.processId).catch((error) => logFailure(ctx, "shutdown", error));
      await leave?.();
    },
  };
}

async function takeOverFromTheDead(ctx: Context): Promise<void> {
  if (!(await voidAbandonedLeases(ctx))) return;
  ctx.signals.nudge("reconcile");
  ctx.signals.nudge("agent");
}

/** The first call does nothing, so that start-up has the database to itself. */
function createUpkeep(ctx: Context, database: Database): () => Promise<void> {
  let calls = 0;
  return async () => {
    if (calls++ === 0) return;
    const hourly = calls % UPKEEPS_PER_PRUNE === 2;
    if (hourly) await prune(ctx);
    await maintain(database, { analyze: hourly });
  };
}
