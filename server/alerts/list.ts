import type { Core } from "@/server/db/core";
import type { Alert } from "@/server/db/types";

/** The alerts that stand now: the gravest first, then the newest. */
export function openAlerts(core: Core): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: null },
    orderBy: [{ severity: "desc" }, { id: "desc" }],
  });
}

/** The last to clear first. */
export function pastAlerts(core: Core, limit: number): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: { not: null } },
    orderBy: { clearedAt: "desc" },
    take: limit,
  });
}
