import { z } from "zod";

const KINDS = [
  "paused",
  "observe",
  "approval",
  "rejected",
  "agent_scaling",
  "instance_cap",
  "spending_cap",
  "pool_share",
  "capacity_set",
  "gather_work",
  "no_worker_image",
  "no_offers",
  "no_credit",
  "rentals_refused",
  "failed_starts",
  "deaths",
  "common_cause",
  "unproven_launch",
  "demand_unknown",
  "fleet_unknown",
  "refused",
] as const;

/** A constraint with its words, as it is stored with the plan and as the API gives it. */
export const explanationSchema = z.object({
  kind: z.enum(KINDS),
  setting: z.string().nullable().describe("The setting that binds, if one does"),
  value: z.union([z.number(), z.string(), z.boolean()]).nullable().describe("That setting's value"),
  pool: z.string().nullable().describe("Null when it holds for the whole fleet"),
  until: z.iso.datetime().nullable().describe("When it ends by itself, if that is known"),
  action_id: z.number().nullable().describe("The request that waits, or was rejected"),
  summary: z.string().describe("A clause, such as `renting is paused`"),
  message: z.string().describe("What binds, with its figures"),
  lift: z.string().describe("What would lift it"),
  path: z.string().describe("The console page on which to see to it"),
});

export type Explanation = z.infer<typeof explanationSchema>;

/** All that there is to say of it, for a place that has only text. */
export function inFull({ message, lift }: Explanation): string {
  return `${message} ${lift}`;
}
