import type { Actor } from "@/server/core/actor";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import { isOneOff } from "./kinds";

/** Stops a critical alert from repeating, and ends a one-off message. The first acknowledgement stands. */
export async function acknowledgeAlert(core: Core, id: number, actor: Actor): Promise<void> {
  const alert = await core.db.alert.findUnique({ where: { id } });
  if (!alert) throw new Problem(404, "no_such_alert", `There is no alert ${id}.`);
  const now = core.clock.now();
  const ended = isOneOff(alert.kind) ? { clearedAt: now, openKey: null } : {};
  await core.db.alert.updateMany({
    where: { id, acknowledgedAt: null },
    data: { acknowledgedAt: now, acknowledgedBy: actor, ...ended },
  });
  core.signals.changed();
}
