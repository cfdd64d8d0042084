import { isatty } from "node:tty";
import type { Logger } from "pino";

/** Shutdown waits no longer than this. Every job is safe to interrupt, and resumes at the next start. */
const MAX_SHUTDOWN_MS = 25_000;

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const SAME_SIGNAL_MS = 1_000;

/**
 * Aborts at the first signal to stop. A second signal ends the process at once. So does a shutdown that takes
 * too long, unless `mayDrag` is set.
 */
export function watchForShutdown(log: Logger, { mayDrag = false } = {}): AbortSignal {
  const controller = new AbortController();
  let beganAtMs = 0;

  function stop(reason: string): void {
    if (controller.signal.aborted) {
      if (performance.now() - beganAtMs > SAME_SIGNAL_MS) giveUp("Stopping at once");
      return;
    }
    beganAtMs = performance.now();
    log.info({ reason }, "Stopping");
    if (!mayDrag) setTimeout(giveUp, MAX_SHUTDOWN_MS, "Stopping without waiting any longer").unref();
    controller.abort();
  }

  function giveUp(message: string): void {
    log.warn(message);
    process.exit(1);
  }

  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop(signal));
  // Node overrides `nohup`, so we ignore SIGHUP ourselves when there is no terminal, and survive a logout.
  const hasTerminal = [0, 1, 2].some(isatty);
  process.on("SIGHUP", () => (hasTerminal ? stop("SIGHUP") : log.info("Ignored SIGHUP")));
  // Stay up after an unexpected error: machines bill while we are down, and our state is in the database.
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise failed unobserved"));
  process.on("uncaughtException", (err) => log.error({ err }, "An error was not caught"));
  return controller.signal;
}

/** Next keeps timers of its own running, so the process would not end by itself. */
export function exitWhenFlushed(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
