import { z } from "zod";
import { OPEN } from "@/server/actions/ledger";
import { stopOrderFact } from "@/server/actions/stop-all";
import type { Core } from "@/server/db/core";
import { ours } from "@/server/db/instance-state";
import { InstanceState } from "@/server/db/types";
import { listingFact } from "@/server/instances/listing-status";
import { liveInstances } from "@/server/instances/lookup";
import { fleetDollarsPerHour, hourlyCost } from "@/server/money/costs";
import { instancesInView } from "./scope";

export const billingSchema = z.object({
  stopping: z.boolean().describe("A stop-all is under way, and vast.ai has not confirmed all of it yet"),
  still_listed: z.array(z.number()).describe("vast.ai said that it destroyed these, and yet lists them"),
  instances: z
    .array(
      z.object({
        vast_id: z.number().nullable(),
        label: z.string().nullable(),
        pool: z.string(),
        state: z.enum(InstanceState),
        dollars_per_hour: z.number(),
        unattended_minutes: z
          .number()
          .nullable()
          .describe("It destroys itself after this long with no word from Fleetwarden"),
        error: z.string().nullable().describe("Why the latest try at destroying it failed"),
      }),
    )
    .describe("Everything of ours that may bill"),
  dollars_per_hour: z.number(),
  unmanaged_instances: z.number().describe("On the same account, and never touched"),
  listing_error: z
    .string()
    .nullable()
    .describe("While it is set, vast.ai may hold rentals that are not shown"),
});

export type Billing = z.infer<typeof billingSchema>;

/** What may still cost money. */
export async function billingReport(core: Core): Promise<Billing> {
  const order = await stopOrderFact.read(core);
  const all = await liveInstances(core);
  const fleet = ours(instancesInView(core, all));
  const destroys = await core.db.action.findMany({ where: { kind: "destroy", status: { in: OPEN } } });
  const errors = new Map(destroys.map(({ instanceId, outcome }) => [instanceId, outcome]));
  return {
    stopping: order !== null,
    still_listed: order?.stillListed ?? [],
    instances: fleet.map((instance) => ({
      vast_id: instance.vastId,
      label: instance.label,
      pool: instance.pool,
      state: instance.state,
      dollars_per_hour: hourlyCost(instance),
      // Nothing runs on a stopped machine, so it cannot destroy itself.
      unattended_minutes: instance.state === "stopped" ? null : instance.unattendedMinutes,
      error: errors.get(instance.id) ?? null,
    })),
    dollars_per_hour: fleetDollarsPerHour(fleet),
    unmanaged_instances: all.length - ours(all).length,
    listing_error: (await listingFact.read(core)).error,
  };
}
