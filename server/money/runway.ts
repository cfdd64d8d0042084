import type { Instance } from "@/server/db/types";
import type { Settings } from "@/server/settings/schema";
import { hourlyCost } from "./costs";

/** How long the vast.ai credit lasts. */
export interface Runway {
  dollarsPerHour: number;
  /** Null while the credit is unknown, or nothing bills. */
  hours: number | null;
  isLow: boolean;
}

/** The credit is the account's, so `instances` must include those that are not ours: they use it up too. */
export function runwayOf(
  creditDollars: number | null,
  instances: readonly Instance[],
  { low_credit_hours }: Pick<Settings, "low_credit_hours">,
): Runway {
  const dollarsPerHour = instances.reduce((sum, instance) => sum + hourlyCost(instance), 0);
  if (creditDollars === null) return { dollarsPerHour, hours: null, isLow: false };
  return {
    dollarsPerHour,
    hours: dollarsPerHour > 0 ? Math.max(0, creditDollars) / dollarsPerHour : null,
    isLow: creditDollars <= low_credit_hours * dollarsPerHour,
  };
}
