import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "@/server/core/errors";

const PATIENCE_MS = 120_000;
const RETRY_MS = 250;

/**
 * Tries again while another process holds the embedded database. That process is a command, which soon ends, or a
 * server that is starting, which the next attempt can find.
 */
export async function takeTurns<T>(
  attempt: () => Promise<T>,
  { onWait, shouldGiveUp }: { onWait(message: string): void; shouldGiveUp?(): Promise<boolean> },
): Promise<T> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      const isHeld = error instanceof Problem && error.code === "data_dir_locked";
      if (!isHeld || performance.now() > deadlineMs || (await shouldGiveUp?.())) throw error;
      if (tries === 0)
        onWait("Waiting for a Fleetwarden server that is starting, or a command that is running.");
      await sleep(RETRY_MS);
    }
  }
}
