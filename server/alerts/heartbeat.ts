import { z } from "zod";
import { MINUTE_MS } from "@/server/core/clock";
import { describeError } from "@/server/core/errors";
import { request } from "@/server/core/http";
import type { Core } from "@/server/db/core";
import { defineFact } from "@/server/db/facts";
import type { AlertContext } from "./send";

const HEARTBEAT_GAP_MS = MINUTE_MS;

const tickFact = defineFact("heartbeat.tick", z.number().nullable(), null);

export const heartbeatFact = defineFact(
  "heartbeat.sent",
  z.object({ atMs: z.number(), error: z.string().nullable() }).nullable(),
  null,
);

/** Reconcile calls this when a tick has run to its end. */
export async function recordTick(core: Core): Promise<void> {
  if (core.config.alerts.heartbeatUrl) await tickFact.write(core, core.clock.now().getTime());
}

/**
 * Calls the heartbeat URL once a minute, and only for a tick that has ended since the last call. A process that
 * is up but no longer manages the fleet must look as dead to the monitor as one that is down.
 */
export async function sendHeartbeat(ctx: AlertContext): Promise<void> {
  const url = ctx.config.alerts.heartbeatUrl;
  if (!url) return;
  const nowMs = ctx.clock.now().getTime();
  const tickMs = await tickFact.read(ctx);
  const last = await heartbeatFact.read(ctx);
  if (tickMs === null) return;
  // If the last call seems to be in the future, the clock was set back, and the heartbeat is sent anyway.
  if (last && last.atMs <= nowMs && (tickMs <= last.atMs || nowMs - last.atMs < HEARTBEAT_GAP_MS)) return;

  const error = await request(ctx.fetch, url).then(
    () => null,
    (cause: unknown) => ctx.secrets.redact(describeError(cause)),
  );
  if (error) ctx.log.warn({ error }, "the heartbeat URL could not be called");
  await heartbeatFact.write(ctx, { atMs: nowMs, error });
}
