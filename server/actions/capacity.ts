import { z } from "zod";
import type { Constraint } from "@/server/constraints/types";
import type { Core } from "@/server/db/core";
import { definePoolSafeguard } from "@/server/db/facts";
import type { Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";

/** The agent's temporary steering of the planner. */
const capacitySchema = z.object({
  minInstances: z.number().nullable(),
  maxInstances: z.number().nullable(),
  untilMs: z.number(),
  /** The operator approved these limits, so `maxInstances` holds even while jobs wait. */
  approved: z.boolean(),
  reason: z.string(),
});

export type Capacity = z.infer<typeof capacitySchema>;

export const capacityFact = definePoolSafeguard("capacity", capacitySchema.nullable(), null);

/** Returns null when the agent has set no limits, or they have expired. */
export async function readCapacity(
  core: Pick<Core, "db" | "log" | "clock" | "pool">,
): Promise<Capacity | null> {
  return unlessExpired(await capacityFact.read(core), core.clock.now());
}

export function unlessExpired(capacity: Capacity | null, now: Date): Capacity | null {
  return capacity && capacity.untilMs > now.getTime() ? capacity : null;
}

/**
 * Returns the agent's limits, clamped to the operator's current ones. While jobs wait, a maximum that the operator has
 * not approved leaves room for at least one machine.
 */
export function instanceLimits(
  settings: Pick<Settings, "min_instances" | "max_instances">,
  capacity: Capacity | null,
  workWaits = false,
): { minInstances: number; maxInstances: number } {
  const lowest = Math.max(settings.min_instances, workWaits && !capacity?.approved ? 1 : 0);
  const steered = Math.max(capacity?.maxInstances ?? settings.max_instances, lowest);
  const maxInstances = Math.min(steered, settings.max_instances);
  return {
    minInstances: Math.min(Math.max(capacity?.minInstances ?? 0, settings.min_instances), maxInstances),
    maxInstances,
  };
}

/** The agent's maximum as a constraint. `value` is what `instanceLimits` has made of it. */
export function steeringLimit(
  { pool, instances }: { pool: string; instances: readonly Instance[] },
  { untilMs }: Capacity,
  value: number,
): Constraint {
  return { kind: "capacity_set", pool, value, inUse: instances.length, untilMs };
}
