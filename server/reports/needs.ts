import { z } from "zod";
import { isOperator } from "@/server/core/actor";
import { minutesSince } from "@/server/core/clock";
import { counted, dollars, duration } from "@/server/core/format";
import { type Alert, type Instance, Severity } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";
import type { ActionView } from "./actions";

export const needSchema = z.object({
  key: z.string(),
  pool: z.string().nullable().describe("Null when it concerns the whole fleet"),
  level: z.enum([...Object.values(Severity), "approval"]),
  title: z.string(),
  detail: z.string(),
  path: z.string().describe("The console page on which to see to it"),
});

export type Need = z.infer<typeof needSchema>;

interface Outstanding {
  alerts: Pick<Alert, "id" | "pool" | "severity" | "title" | "detail" | "path">[];
  approvals: Pick<ActionView, "id" | "pool" | "summary" | "actor" | "reason">[];
  hasWorkerImage: boolean;
  unmanagedInstances: number;
  /** Notices about the cost of stopped disks, from `keptDisks`. */
  disks?: Need[];
}

/** The most urgent come first, so that many approval requests cannot push a critical alert out of view. */
const ORDER: Need["level"][] = ["critical", "approval", "warning", "info"];

const NO_IMAGE: Need = {
  key: "image",
  pool: null,
  level: "warning",
  title: "Finish setting up",
  detail: "Nothing is rented until worker_image is set.",
  path: "/go-live",
};

function unmanaged(count: number): Need {
  return {
    key: "unmanaged",
    pool: null,
    level: "info",
    title: `${counted(count, "instance is", "instances are")} not managed`,
    detail: "Billed to the same account, outside the caps. Adopt to take over.",
    path: "/fleet",
  };
}

/**
 * An instance that the operator stopped is never destroyed for its age. After `max_stopped_hours`, this shows
 * what its disk is costing.
 */
export function keptDisks(
  fleet: readonly Instance[],
  { max_stopped_hours }: Pick<Settings, "max_stopped_hours">,
  now: Date,
): Need[] {
  return fleet.flatMap(({ pool, state, stoppedByUs, heldBy, stateSince, vastId, diskDollarsPerHour }) => {
    const hours = minutesSince(stateSince, now) / 60;
    if (state !== "stopped" || !stoppedByUs || !isOperator(heldBy ?? "") || hours <= max_stopped_hours)
      return [];
    return {
      key: `disk ${vastId}`,
      pool,
      level: "info" as const,
      title: `The disk of instance ${vastId} has cost ${dollars(hours * diskDollarsPerHour)} since you stopped it`,
      detail: `It has been stopped for ${duration(hours * 60)}, and bills ${dollars(24 * diskDollarsPerHour)} a day until you start or destroy it.`,
      path: "/fleet",
    };
  });
}

/** What needs the operator: one list for the overview and for `fleetwarden status`. */
export function needsOf({
  alerts,
  approvals,
  hasWorkerImage,
  unmanagedInstances,
  disks = [],
}: Outstanding): Need[] {
  const needs: Need[] = [
    ...alerts.map(({ id, pool, severity, title, detail, path }) => ({
      key: `alert ${id}`,
      pool,
      level: severity,
      title,
      detail,
      path: path ?? "/alerts",
    })),
    ...approvals.map(({ id, pool, summary, actor, reason }) => ({
      key: `action ${id}`,
      pool,
      level: "approval" as const,
      title: `Approve: ${summary}`,
      detail: `The ${actor} asks, as action ${id}. ${reason}`,
      path: "/approvals",
    })),
    ...disks,
    ...(hasWorkerImage ? [] : [NO_IMAGE]),
    ...(unmanagedInstances > 0 ? [unmanaged(unmanagedInstances)] : []),
  ];
  return needs.sort((a, b) => ORDER.indexOf(a.level) - ORDER.indexOf(b.level));
}
