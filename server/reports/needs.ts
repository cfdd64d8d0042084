import { z } from "zod";
import { counted } from "@/server/core/format";
import { Severity } from "@/server/db/types";
import type { ActionView } from "./actions";

export const needSchema = z.object({
  key: z.string(),
  level: z.enum([...Object.values(Severity), "approval"]),
  title: z.string(),
  detail: z.string(),
  path: z.string().describe("The console page on which to see to it"),
});

export type Need = z.infer<typeof needSchema>;

interface Outstanding {
  alerts: { id: number; severity: Severity; title: string; detail: string; path: string | null }[];
  approvals: Pick<ActionView, "id" | "summary" | "actor" | "reason">[];
  hasWorkerImage: boolean;
  unmanagedInstances: number;
}

/** The gravest first, so that a heap of requests cannot push a critical alert out of view. */
const ORDER: Need["level"][] = ["critical", "approval", "warning", "info"];

const NO_IMAGE: Need = {
  key: "image",
  level: "warning",
  title: "Finish setting up",
  detail: "Nothing is rented until worker_image is set.",
  path: "/go-live",
};

function unmanaged(count: number): Need {
  return {
    key: "unmanaged",
    level: "info",
    title: `${counted(count, "instance is", "instances are")} not managed`,
    detail: "Billed to the same account, outside the caps. Adopt to take over.",
    path: "/fleet",
  };
}

/** What needs the operator: one list for the overview and for `fleetwarden status`. */
export function needsOf({ alerts, approvals, hasWorkerImage, unmanagedInstances }: Outstanding): Need[] {
  const needs: Need[] = [
    ...alerts.map(({ id, severity, title, detail, path }) => ({
      key: `alert ${id}`,
      level: severity,
      title,
      detail,
      path: path ?? "/alerts",
    })),
    ...approvals.map(({ id, summary, actor, reason }) => ({
      key: `action ${id}`,
      level: "approval" as const,
      title: `Approve: ${summary}`,
      detail: `The ${actor} asks, as action ${id}. ${reason}`,
      path: "/approvals",
    })),
    ...(hasWorkerImage ? [] : [NO_IMAGE]),
    ...(unmanagedInstances > 0 ? [unmanaged(unmanagedInstances)] : []),
  ];
  return needs.sort((a, b) => ORDER.indexOf(a.level) - ORDER.indexOf(b.level));
}
