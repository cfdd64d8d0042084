import { once } from "node:events";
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
import { announceServer } from "./running-server";
import { secrets } from "./secrets";
import { exitWhenFlushed, watchForShutdown } from "./shutdown";

export interface ServeOptions extends ModeOptions {
  hotReload?: boolean;
}

/** Runs until a signal, and then finishes what is under way and exits. */
export async function serve(options: ServeOptions): Promise<void> {
  keepHeapSmall();
  const env = readEnvironment(secrets);
  const log = createLogger(env.FLEETWARDEN_LOG_LEVEL, secrets);
  // In development, Next's own messages are easier to read as they are.
  if (!options.hotReload) captureConsole(log);
  const mode = await chooseMode(env, options);
  const shutdown = watchForShutdown(log);
  const closers = new Closers();
  try {
    await start({ env, mode, log, closers, shutdown }, options.hotReload ?? false);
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
  const workers = await openWorkerListener(setup);
  const application = await openApplication(setup, workers.state);
  const { ctx, commandToken, operatorToken } = application.services;

  workers.serve(ctx);
  await consoleServer.serve(application);
  markInUse(env, mode);
  application.startJobs();
  closers.add(() => sayWhatBills(application.services));
  // Added again, to close first: no request should find the database gone.
  closers.add(() => Promise.all([consoleServer.close(), workers.close()]));

  const url = localOrigin(env.FLEETWARDEN_HOST, env.PORT);
  announceServer(setup, url, commandToken);
  log.info({ mode, runner: ctx.config.runner, url, workers: workers.state().address }, "Started");
  process.stdout.write(banner(setup, ctx, operatorToken));
}
