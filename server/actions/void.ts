import type { Core } from "@/server/db/core";
import { withFleetLock } from "@/server/db/fleet-lock";
import { ours } from "@/server/db/instance-state";
import type { Instance } from "@/server/db/types";
import { markGone, moveTo } from "@/server/instances/lifecycle";
import { liveInstances } from "@/server/instances/lookup";
import { saveInstances } from "@/server/instances/save";
import { OPEN } from "./ledger";

const WHY = "The database was restored before it was carried out.";

/** Withdraws every open action after a restore, because the backup's intentions may be long out of date. */
export function voidPendingActions(core: Core): Promise<void> {
  return withFleetLock(core, async (tx) => {
    const now = tx.clock.now();
    await tx.db.action.updateMany({
      where: { status: { in: [...OPEN, "awaiting_approval"] } },
      data: { status: "withdrawn", outcome: WHY, dueAt: null, updatedAt: now },
    });
    const instances = ours(await liveInstances(tx));
    await saveInstances(
      tx,
      instances.map((before) => ({ before, after: withoutIntent(before, now) })),
    );
  });
}

function withoutIntent(instance: Instance, now: Date): Instance {
  // If it was sent after the backup was made, the listing brings it back by its label.
  if (instance.state === "unconfirmed" && instance.createSentAt === null) return markGone(instance, WHY, now);
  if (instance.state !== "draining" && instance.state !== "destroying") return instance;
  return {
    ...moveTo(instance, instance.readyAt ? "running" : "loading", now),
    goneReason: null,
    failed: false,
  };
}
