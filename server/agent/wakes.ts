import type { Core } from "@/server/context";
import { Problem } from "@/server/core/errors";
import type { Trigger } from "@/server/db/types";
import { raiseTrigger } from "@/server/triggers/raise";

const MAX_PENDING_WAKES = 50;

const PENDING = { kind: "wake", runId: null } as const;

export function pendingWakes(core: Core): Promise<Trigger[]> {
  return core.db.trigger.findMany({ where: PENDING, orderBy: [{ dueAt: "asc" }, { id: "asc" }] });
}

export async function addWake(core: Core, dueAt: Date, reason: string): Promise<number> {
  if ((await core.db.trigger.count({ where: PENDING })) >= MAX_PENDING_WAKES) {
    throw new Problem(409, "too_many_wakes", `${MAX_PENDING_WAKES} wakes are already pending.`);
  }
  return raiseTrigger(core, { kind: "wake", detail: reason, dueAt });
}
