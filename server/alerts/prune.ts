import { after, DAY_MS } from "@/server/core/clock";
import type { Core } from "@/server/db/core";

const ALERTS_KEPT_MS = 400 * DAY_MS;
const DELIVERIES_KEPT_MS = 30 * DAY_MS;

export async function pruneAlerts(core: Core): Promise<void> {
  const now = core.clock.now();
  await core.db.alertDelivery.deleteMany({ where: { createdAt: { lt: after(now, -DELIVERIES_KEPT_MS) } } });
  await core.db.alert.deleteMany({
    where: { openKey: null, clearedAt: { lt: after(now, -ALERTS_KEPT_MS) } },
  });
}
