import type { Core } from "@/server/db/core";
import type { Alert } from "@/server/db/types";

/** Returns the open alerts, the most severe first and then the newest. */
export function openAlerts(core: Core): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: null },
    orderBy: [{ severity: "desc" }, { id: "desc" }],
  });
}

/** Returns cleared alerts, the most recently cleared first. */
export function pastAlerts(core: Core, limit: number): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: { not: null } },
    orderBy: { clearedAt: "desc" },
    take: limit,
  });
}
