import { DAY_MS, MINUTE_MS, msSince } from "@/server/core/clock";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";
import type { Alert, AlertEvent, Severity } from "@/server/db/types";
import { readSettings } from "@/server/settings/read";
import { isOneOff } from "./kinds";
import { CHANNELS, configuredChannels } from "./send";

/** A condition that comes back within this time is the same incident, so flapping pages once. */
const SETTLE_MS = MINUTE_MS;

/** A one-off message that nobody acknowledges leaves the console after this long, unless it is critical. */
const ONE_OFF_MS = DAY_MS;

const SEVERITY_RANK: Record<Severity, number> = { info: 0, warning: 1, critical: 2 };

interface Step {
  /** What the channels are to be told, if anything. */
  event: AlertEvent | null;
  change: Partial<Alert>;
}

/** Queues a delivery for each open alert that has news, and closes the incidents that are over. */
export async function announceAlerts(core: Core): Promise<void> {
  const open = await core.db.alert.findMany({ where: { openKey: { not: null } }, orderBy: { id: "asc" } });
  if (open.length === 0) return;
  const repeatMs = (await readSettings(core)).alert_repeat_minutes * MINUTE_MS;
  for (const alert of open) {
    const step = nextStep(alert, core.clock.now(), repeatMs);
    if (step) await transaction(core, (tx) => take(tx, alert, step));
  }
}

function nextStep(alert: Alert, now: Date, repeatMs: number): Step | null {
  const { severity, announcedAt, announcedSeverity, clearedAt } = alert;

  if (SEVERITY_RANK[severity] > SEVERITY_RANK[announcedSeverity ?? "info"]) {
    // The alert has become more severe, so an earlier acknowledgement no longer counts.
    const change = {
      announcedAt: now,
      announcedSeverity: severity,
      acknowledgedAt: null,
      acknowledgedBy: null,
    };
    return { event: "raised", change };
  }
  if (clearedAt) {
    // The absolute value is used so that a clock that was set back cannot hold an incident open.
    if (Math.abs(msSince(clearedAt, now)) < SETTLE_MS) return null;
    return { event: announcedAt ? "cleared" : null, change: { openKey: null } };
  }
  if (severity === "critical") {
    const isDue = !alert.acknowledgedAt && announcedAt && Math.abs(msSince(announcedAt, now)) >= repeatMs;
    return isDue ? { event: "repeated", change: { announcedAt: now } } : null;
  }
  const hasExpired = isOneOff(alert.kind) && msSince(alert.raisedAt, now) >= ONE_OFF_MS;
  return hasExpired ? { event: announcedAt && "cleared", change: { openKey: null, clearedAt: now } } : null;
}

/** The step is taken only if the row is still as it was read, so two replicas announce it once. */
async function take(tx: Core, alert: Alert, { event, change }: Step): Promise<void> {
  const { id, openKey, announcedAt, announcedSeverity, clearedAt, acknowledgedAt } = alert;
  const { count } = await tx.db.alert.updateMany({
    where: { id, openKey, announcedAt, announcedSeverity, clearedAt, acknowledgedAt },
    data: change,
  });
  if (count === 0) return;
  tx.signals.changed();
  if (event) await queueDeliveries(tx, alert, event);
}

/** Puts the event in the outbox of each channel that should hear of it. */
export async function queueDeliveries(tx: Core, { id, kind }: Alert, event: AlertEvent): Promise<void> {
  // Skip the reminder for a channel that still has a message waiting, so reminders do not pile up.
  const behind = event === "repeated" ? await channelsBehind(tx, id) : [];
  const isNewsToPeople = event !== "acknowledged" && !(event === "cleared" && isOneOff(kind));
  const now = tx.clock.now();
  await tx.db.alertDelivery.createMany({
    data: configuredChannels(tx)
      .filter(
        (channel) => !behind.includes(channel) && (isNewsToPeople || CHANNELS[channel]?.tracksIncidents),
      )
      .map((channel) => ({ alertId: id, channel, event, createdAt: now, dueAt: now })),
  });
}

async function channelsBehind(core: Core, alertId: number): Promise<string[]> {
  const waiting = await core.db.alertDelivery.findMany({ where: { alertId, dueAt: { not: null } } });
  return waiting.map((delivery) => delivery.channel);
}
