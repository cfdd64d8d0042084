import { Hourglass, type LucideIcon, Play, RotateCw, Square, Trash2, Undo2 } from "lucide-react";
import type { InstanceRequest } from "@/server/actions/types";
import type { InstanceState } from "@/server/db/types";
import type { InstanceView } from "@/server/reports/fleet";

export type RequestKind = InstanceRequest["kind"];
export type Target = Pick<InstanceView, "vast_id" | "state" | "managed">;

interface RequestWords {
  verb: string;
  icon: LucideIcon;
  consequence: string;
  /** What forcing skips; absent where there is nothing to skip. */
  force?: string;
  /** Returns why the request makes no sense in this state, or null if it does make sense. */
  obstacle: (state: InstanceState) => string | null;
}

const SKIPS = "Skip the diagnosis, and do not wait for the jobs in hand";

export const REQUESTS: Record<RequestKind, RequestWords> = {
  start: {
    verb: "Start",
    icon: Play,
    consequence: "Billing returns to the full price. Someone else may have taken the GPU meanwhile.",
    obstacle: (state) => (state === "stopped" ? null : "It is not stopped."),
  },
  drain: {
    verb: "Drain",
    icon: Hourglass,
    consequence: "The jobs in hand finish, and no new ones are taken where the queue allows that.",
    obstacle: (state) => (state === "running" ? null : "Only a running instance can drain."),
  },
  undrain: {
    verb: "Undrain",
    icon: Undo2,
    consequence: "The drain is called off, and new jobs are taken again.",
    obstacle: (state) => (state === "draining" ? null : "It is not draining."),
  },
  stop: {
    verb: "Stop",
    icon: Square,
    consequence: "The GPU is given up. The disk is kept, and goes on billing.",
    force: SKIPS,
    obstacle: (state) => (state === "stopped" ? "It is already stopped." : null),
  },
  reboot: {
    verb: "Reboot",
    icon: RotateCw,
    consequence: "The container restarts, and keeps its GPU and its disk.",
    force: SKIPS,
    obstacle: (state) => (state === "stopped" ? "It is stopped. Start it." : null),
  },
  destroy: {
    verb: "Destroy",
    icon: Trash2,
    consequence: "The rental ends and the disk is erased. This cannot be undone.",
    force: SKIPS,
    obstacle: () => null,
  },
};

/** Returns why the request cannot be made now, or null. The gate may still refuse it. */
export function whyNot(kind: RequestKind | "diagnose", { vast_id, state, managed }: Target): string | null {
  if (state === "gone") return "It no longer exists.";
  if (vast_id === null) return "vast.ai has not confirmed it yet.";
  if (!managed) return "It is not ours to touch until it is adopted.";
  if (state === "destroying") return "It is being destroyed.";
  return kind === "diagnose" ? null : REQUESTS[kind].obstacle(state);
}

export function nameInstances(vastIds: readonly number[]): string {
  return vastIds.length === 1 ? `instance ${vastIds[0]}` : `${vastIds.length} instances`;
}
