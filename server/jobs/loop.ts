import { SECOND_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { storageProblem } from "@/server/db/failure";

const RETRY_MS = 2 * SECOND_MS;

/** The least rest between passes, so that a storm of wakes cannot keep the process from anything else. */
const REST_MS = 50;

export interface Loop {
  /** Cuts the current wait short. A wake that comes during a pass is kept for after it. */
  wake(): void;
  stopped: Promise<void>;
}

/** Runs `pass`, waits for the ms that it returns, and repeats until `signal` aborts. No error ends it. */
export function startLoop(
  core: Pick<Core, "clock" | "log">,
  name: string,
  signal: AbortSignal,
  pass: () => Promise<number>,
): Loop {
  let woken = new AbortController();
  const wake = (): void => woken.abort();
  signal.addEventListener("abort", wake);

  async function repeat(): Promise<void> {
    while (!signal.aborted) {
      woken = new AbortController();
      const waitMs = await pass().catch((error) => {
        logFailure(core, name, error);
        return RETRY_MS;
      });
      await core.clock.sleep(REST_MS);
      if (waitMs > REST_MS) await core.clock.sleep(waitMs - REST_MS, woken.signal).catch(() => {});
    }
  }

  return { wake, stopped: repeat() };
}

/** A database outage fails every job and is reported once elsewhere, so it is logged here only for debugging. */
export function logFailure(core: Pick<Core, "log">, job: string, error: unknown): void {
  if (storageProblem(error)) core.log.debug({ job, error: describeError(error) }, "A job had no database");
  else core.log.error({ job, err: error }, "A job failed");
}
