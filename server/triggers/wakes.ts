import { after, latest, SECOND_MS } from "@/server/core/clock";
import { Problem } from "@/server/core/errors";
import type { Core } from "@/server/db/core";
import type { Trigger } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";
import { raiseTrigger } from "./raise";

const MAX_PENDING_WAKES = 50;

const PENDING = { kind: "wake", runId: null } as const;

export function pendingWakes(core: Core): Promise<Trigger[]> {
  return core.db.trigger.findMany({ where: PENDING, orderBy: [{ dueAt: "asc" }, { id: "asc" }] });
}

export async function addWake(core: Core, dueAt: Date, reason: string, author?: string): Promise<number> {
  if ((await core.db.trigger.count({ where: PENDING })) >= MAX_PENDING_WAKES) {
    throw new Problem(409, "too_many_wakes", `${MAX_PENDING_WAKES} wakes are already pending.`);
  }
  return raiseTrigger(core, { kind: "wake", detail: reason, dueAt, author });
}

/**
 * Returns when a wake may be due if the run that asks for it was itself started by a wake. Such chains could
 * multiply, so each wake shares another's run or stays a whole interval away from it.
 */
export async function pacedWakeAt(
  core: Core,
  wanted: Date,
  settings: Pick<Settings, "agent_interval_seconds">,
): Promise<Date> {
  const intervalMs = settings.agent_interval_seconds * SECOND_MS;
  let at = latest(wanted, after(core.clock.now(), intervalMs));
  for (const { dueAt } of await pendingWakes(core)) {
    if (dueAt >= at) return dueAt < after(at, intervalMs) ? dueAt : at;
    at = latest(at, after(dueAt, intervalMs));
  }
  return at;
}
