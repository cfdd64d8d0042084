import type { Core } from "@/server/db/core";
import type { Alert, Prisma } from "@/server/db/types";

/** A core that is narrowed to a pool sees that pool's alerts, and those that concern the whole fleet. */
export function alertsInView({ pool }: Pick<Core, "pool">): Prisma.AlertWhereInput {
  return pool === undefined ? {} : { OR: [{ pool }, { pool: null }] };
}

/** Returns the open alerts, the most severe first and then the newest. */
export function openAlerts(core: Core): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: null, ...alertsInView(core) },
    orderBy: [{ severity: "desc" }, { id: "desc" }],
  });
}

/** Returns cleared alerts, the most recently cleared first. */
export function pastAlerts(core: Core, limit: number): Promise<Alert[]> {
  return core.db.alert.findMany({
    where: { clearedAt: { not: null }, ...alertsInView(core) },
    orderBy: { clearedAt: "desc" },
    take: limit,
  });
}
