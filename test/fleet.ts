import { requestAction } from "@/server/actions/gate";
import type { ActionRequest } from "@/server/actions/types";
import type { Actor } from "@/server/core/actor";
import { readSettings } from "@/server/settings/read";
import { createHarness, type Harness, type HarnessOptions } from "./harness";

/** A world whose machines start in two minutes, so that a test needs few ticks. */
export function quickHarness({ settings, world, ...rest }: HarnessOptions = {}) {
  return createHarness({
    ...rest,
    settings: { startup_minutes: 5, ...settings },
    world: { startupMinutes: 2, restartMinutes: 1, ...world },
  });
}

/** A harness with this many idle machines of the planner's, which a minimum keeps in place. */
export async function readyFleet(count: number, options: HarnessOptions = {}) {
  const h = await quickHarness({
    ...options,
    settings: { ...options.settings, min_instances: count, autonomy: "auto" },
  });
  await h.runUntil(async () => (await inState(h, "running")).length === count, 15, 100);
  if (options.settings?.autonomy) await h.set({ autonomy: options.settings.autonomy });
  return { h, fleet: await inState(h, "running") };
}

export async function inState(h: Harness, ...states: string[]) {
  return (await h.instances()).filter((instance) => states.includes(instance.state));
}

export async function actionsOf(h: Harness, kind: string, status?: string) {
  return (await h.actions()).filter(
    (action) => action.kind === kind && (status ?? action.status) === action.status,
  );
}

export async function openAlert(h: Harness, kind: string) {
  return (await h.alerts()).find((alert) => alert.kind === kind && alert.clearedAt === null);
}

export function ask(h: Harness, actor: Actor, request: ActionRequest) {
  return requestAction(h.ctx, request, { actor, reason: "a test" });
}

/** Lets go of the minimum that `readyFleet` set. */
export async function dropMinimum(h: Harness) {
  const { max_idle_minutes } = await readSettings(h.ctx);
  await h.set({ min_instances: 0, max_idle_minutes: max_idle_minutes ?? 0 });
}
