import { isatty } from "node:tty";
import type { Logger } from "pino";

/** Every job is safe to kill half way, so one that outlasts this is left for the next start. */
const MAX_SHUTDOWN_MS = 25_000;

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const SAME_SIGNAL_MS = 1_000;

/** Aborts at the first signal to stop. A second one ends the process at once, as does a shutdown that drags, unless it may. */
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
  // Node undoes what `nohup` asks for. With no terminal there is none to lose, so a logout must not stop us.
  const hasTerminal = [0, 1, 2].some(isatty);
  process.on("SIGHUP", () => (hasTerminal ? stop("SIGHUP") : log.info("Ignored SIGHUP")));
  // Machines go on billing while we are down, and all state that matters is in the database, so we stay up.
  process.on("unhandledRejection", (err) => log.error({ err }, "A promise failed unobserved"));
  process.on("uncaughtException", (err) => log.error({ err }, "An error was not caught"));
  return controller.signal;
}

/** Next keeps timers of its own running, so the process would not end by itself. */
export function exitWhenFlushed(): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
