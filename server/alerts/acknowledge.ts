import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { transaction } from "@/server/db/transaction";
import { queueDeliveries } from "./announce";
import { isOneOff } from "./kinds";

/** Stops a critical alert from repeating, and ends a one-off message. The first acknowledgement stands. */
export function acknowledgeAlert(core: Core, id: number, actor: Actor): Promise<void> {
  return transaction(core, async (tx) => {
    if (!(await tx.db.alert.count({ where: { id } })))
      throw new Problem(404, "no_such_alert", `There is no alert ${id}.`);
    const now = tx.clock.now();
    const [alert] = await tx.db.alert.updateManyAndReturn({
      where: { id, acknowledgedAt: null },
      data: { acknowledgedAt: now, acknowledgedBy: actor },
    });
    tx.signals.changed();
    if (!alert?.openKey) return;

    const ends = isOneOff(alert.kind);
    if (ends) await tx.db.alert.update({ where: { id }, data: { clearedAt: now, openKey: null } });
    if (!alert.announcedAt) return;
    await queueDeliveries(tx, alert, "acknowledged");
    if (ends) await queueDeliveries(tx, alert, "cleared");
    tx.signals.nudge("alerts");
  });
}
