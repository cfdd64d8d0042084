import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { systemClock } from "@/server/core/clock";
import type { Config } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import type { Database } from "@/server/db/database";
import { ensureInstallation } from "@/server/db/installation";
import { openDatabase } from "@/server/db/open";
import { queueSourcesOf } from "@/server/demand/source";
import { createSignalHub } from "@/server/jobs/signal-hub";
import type { Closers } from "./closers";
import type { Environment } from "./environment/variables";
import { localOrigin } from "./http/listen";
import { createModeFolder, type Mode } from "./mode";
import type { RehearsalPlan } from "./rehearsal/plan";
import { secrets } from "./secrets";

/** The options and helpers that are ready before the database or any port is opened. */
export interface Setup {
  env: Environment;
  mode: Mode;
  /** Present in a rehearsal. */
  plan?: RehearsalPlan;
  log: Logger;
  closers: Closers;
  /** Aborts when the process begins to stop. */
  shutdown: AbortSignal;
}

export interface Storage {
  core: Core;
  database: Database;
  hub: ReturnType<typeof createSignalHub>;
  /** The mode's folder. */
  dataDir: string;
}

/** Opens and migrates the mode's database. */
export async function openStorage({ env, mode, log, closers }: Setup): Promise<Storage> {
  const dataDir = createModeFolder(env, mode);
  const url = mode === "live" ? env.DATABASE_URL : undefined;
  const database = await openDatabase(url ? { url } : { dataDir }, log);
  closers.add(() => database.close());
  const installation = await ensureInstallation(database.db, systemClock);
  secrets.add(installation.secret);
  const hub = createSignalHub(database, log);
  closers.add(() => hub.close());

  const core: Core = {
    db: database.db,
    clock: systemClock,
    random: Math.random,
    log,
    config: configOf(env, mode),
    installation,
    secrets,
    signals: hub,
    processId: `${hostname()}-${process.pid}-${randomUUID().slice(0, 8)}`,
  };
  return { core, database, hub, dataDir };
}

/** `openApplication` later fills in the runner and the sandbox's addresses. */
function configOf(env: Environment, mode: Mode): Config {
  const { FLEETWARDEN_REGISTRY_USER: user, FLEETWARDEN_REGISTRY_TOKEN: token } = env;
  return {
    mode: mode === "live" ? "live" : "sandbox",
    rehearsal: mode === "rehearsal",
    runner: "embedded",
    publicUrl: env.FLEETWARDEN_PUBLIC_URL ?? localOrigin(env.FLEETWARDEN_HOST, env.PORT),
    workerUrl: env.FLEETWARDEN_WORKER_URL ?? null,
    vastUrl: env.VAST_URL,
    tunnels: mode === "live" ? env.FLEETWARDEN_TUNNELS : [],
    queueSources: mode === "sandbox" ? { shared: "DEMAND_URL", own: {} } : queueSourcesOf(env),
    registryLogin:
      mode === "live" && user && token ? { registry: env.FLEETWARDEN_REGISTRY, user, token } : null,
    sandboxUrl: null,
    alerts: {
      slackUrl: env.FLEETWARDEN_SLACK_URL ?? null,
      discordUrl: env.FLEETWARDEN_DISCORD_URL ?? null,
      ntfyUrl: env.FLEETWARDEN_NTFY_URL ?? null,
      webhookUrl: env.FLEETWARDEN_WEBHOOK_URL ?? null,
      webhookSecret: env.FLEETWARDEN_WEBHOOK_SECRET ?? null,
      // A sandbox or a rehearsal must not tell the monitor that the real fleet is being watched.
      heartbeatUrl: mode === "live" ? (env.FLEETWARDEN_HEARTBEAT_URL ?? null) : null,
    },
  };
}
