import { once } from "node:events";
import { loadPrivateKey } from "@/server/ssh/load-key";
import { openApplication } from "./application";
import { banner } from "./banner";
import { Closers } from "./closers";
import type { Setup } from "./core";
import { readEnvironment } from "./environment/read";
import { sayWhatBills } from "./farewell";
import { keepHeapSmall } from "./heap";
import { openConsole } from "./http/console";
import { localOrigin } from "./http/listen";
import { openWorkerListener } from "./http/workers";
import { captureConsole, createLogger } from "./logger";
import { chooseMode, markInUse } from "./mode";
import type { ModeOptions } from "./options";
import { planRehearsal, type RehearsalOptions } from "./rehearsal/plan";
import { announceServer, serverOf } from "./running-server";
import { secrets } from "./secrets";
import { exitWhenFlushed, watchForShutdown } from "./shutdown";
import { takeTurns } from "./take-turns";

export interface ServeOptions extends ModeOptions, RehearsalOptions {
  hotReload?: boolean;
}

/** Runs until a signal, and then finishes what is under way and exits. */
export async function serve(options: ServeOptions): Promise<void> {
  keepHeapSmall();
  const env = readEnvironment(secrets);
  const log = createLogger(env.FLEETWARDEN_LOG_LEVEL, secrets);
  // In development, Next's own messages are easier to read as they are.
  if (!options.hotReload) captureConsole(log);
  const plan = options.rehearse ? await planRehearsal(env, options) : undefined;
  const mode = plan ? "rehearsal" : await chooseMode(env, options);
  // A rehearsal's workers finish their jobs first, however long they take.
  const shutdown = watchForShutdown(log, { mayDrag: mode === "rehearsal" });
  const closers = new Closers();
  try {
    await start({ env, mode, plan, log, closers, shutdown }, options.hotReload ?? false);
    if (!shutdown.aborted) await once(shutdown, "abort");
  } finally {
    await closers.closeAll();
  }
  log.info("Stopped");
  exitWhenFlushed();
}

async function start(asked: Setup, isHotReloading: boolean): Promise<void> {
  const consoleServer = await openConsole(asked, isHotReloading);
  const setup = { ...asked, env: { ...asked.env, PORT: consoleServer.port } };
  const { env, mode, log, closers } = setup;
  // A rehearsal leaves the listener's port to the live installation, whose workers call it.
  const listener = mode === "rehearsal" && {
    FLEETWARDEN_WORKER_HOST: "127.0.0.1",
    FLEETWARDEN_WORKER_PORT: 0,
  };
  const workers = await openWorkerListener({ ...setup, env: { ...env, ...listener } });
  const application = await takeTurns(() => openApplication(setup, workers.state), {
    onWait: (message) => log.info(message),
    shouldGiveUp: async () => setup.shutdown.aborted || (await serverOf(env, mode)) !== null,
  });
  const { ctx, commandToken, operatorToken } = application.services;
  const sshKey = await loadPrivateKey(ctx, env.FLEETWARDEN_SSH_KEY ?? null);

  workers.serve(ctx);
  await consoleServer.serve(application);
  markInUse(env, mode);
  application.startJobs();
  if (mode !== "rehearsal") closers.add(() => sayWhatBills(application.services));
  // The listeners are registered again so that they close first, and no request finds the database closed.
  closers.add(() => Promise.all([consoleServer.close(), workers.close()]));

  const url = localOrigin(env.FLEETWARDEN_HOST, env.PORT);
  announceServer(setup, { url, token: commandToken, sshKey });
  log.info({ mode, runner: ctx.config.runner, url, workers: workers.state().address }, "Started");
  process.stdout.write(banner(setup, ctx, operatorToken));
}
