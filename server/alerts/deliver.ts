import { after, DAY_MS, HOUR_MS, MINUTE_MS, msSince, SECOND_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import type { Alert, AlertDelivery } from "@/server/db/types";
import { announceAlerts } from "./announce";
import { sendHeartbeat } from "./heartbeat";
import { type AlertContext, configuredChannels, type SendFailure, send } from "./send";

/** A claim outlasts any send. If the sending process dies, the message is due again after this time. */
const CLAIM_MS = 30 * SECOND_MS;
const FIRST_RETRY_MS = 5 * SECOND_MS;
const LONGEST_RETRY_MS = 5 * MINUTE_MS;
const GIVE_UP_MS = DAY_MS;
const MAX_MESSAGES_PER_RUN = 20;

type Delivery = AlertDelivery & { alert: Alert };

/**
 * Delivers each due message at least once. Replicas may run it together, and channels are sent in parallel.
 */
export async function deliverAlerts(ctx: AlertContext): Promise<void> {
  await announceAlerts(ctx);
  await Promise.all([sendHeartbeat(ctx), ...configuredChannels(ctx).map((channel) => drain(ctx, channel))]);
}

async function drain(ctx: AlertContext, channel: string): Promise<void> {
  for (let sent = 0; sent < MAX_MESSAGES_PER_RUN && !ctx.shutdown.aborted; sent++) {
    const delivery = await claimNext(ctx, channel);
    if (!delivery) return;
    const {
      id,
      key,
      kind,
      severity,
      announcedSeverity,
      title,
      detail,
      raisedAt,
      clearedAt,
      acknowledgedBy,
      path,
    } = delivery.alert;
    const failure = await send(ctx, channel, {
      id: `${ctx.installation.tag}-${delivery.createdAt.getTime()}-${delivery.id}`,
      event: delivery.event,
      alert: {
        id,
        key,
        kind,
        severity: announcedSeverity ?? severity,
        title,
        detail,
        raisedAt,
        clearedAt,
        acknowledgedBy,
      },
      path: path ?? "/alerts",
    });
    await recordAttempt(ctx, delivery, failure);
    if (failure) return;
  }
}

/** Claims the next due message. An alert's messages go in order, so "cleared" never precedes "raised". */
async function claimNext(core: Core, channel: string): Promise<Delivery | null> {
  const now = core.clock.now();
  const [claimed] = await core.db.$queryRaw<{ id: number }[]>`
    UPDATE "AlertDelivery" SET "dueAt" = ${after(now, CLAIM_MS)}, attempts = attempts + 1
    WHERE id = (
      SELECT id FROM "AlertDelivery" d
      WHERE channel = ${channel} AND "dueAt" <= ${now} AND NOT EXISTS (
        SELECT FROM "AlertDelivery" e
        WHERE e."alertId" = d."alertId" AND e.channel = d.channel AND e.id < d.id AND e."dueAt" IS NOT NULL)
      ORDER BY "dueAt", id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id`;
  return claimed ? core.db.alertDelivery.findUnique({ where: claimed, include: { alert: true } }) : null;
}

async function recordAttempt(core: Core, delivery: Delivery, failure: SendFailure | null): Promise<void> {
  const now = core.clock.now();
  if (failure)
    core.log.warn({ channel: delivery.channel, error: failure.message }, "an alert was not delivered");
  await core.db.alertDelivery.updateMany({
    where: { id: delivery.id, deliveredAt: null },
    data: failure
      ? { dueAt: retryAt(delivery, failure, now), error: failure.message }
      : { dueAt: null, deliveredAt: now, error: null },
  });
  core.signals.changed();
}

function retryAt({ createdAt, attempts }: Delivery, { retryAfterMs }: SendFailure, now: Date): Date | null {
  if (msSince(createdAt, now) >= GIVE_UP_MS) return null;
  const backOffMs = Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), LONGEST_RETRY_MS);
  return after(now, Math.max(backOffMs, Math.min(retryAfterMs, HOUR_MS)));
}
