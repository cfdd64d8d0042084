import { counted, dollars } from "@/server/core/format";
import { describeCap, growingCap } from "@/server/money/budget";
import { fleetDollarsPerHour, hourlyCost } from "@/server/money/costs";
import { instanceLimits } from "../capacity";
import { type Case, isAutomatic, isGrowth, type Objection, refuse, workMayWait } from "../case";

/** Sums of prices carry rounding noise. */
const EPSILON_DOLLARS = 1e-6;

/** Refuses growth past a cap on instances or spending. This applies to the operator too, who can raise the cap. */
export function withinCaps(subject: Case): Objection | null {
  if (!isGrowth(subject)) return null;
  const { situation, target, offer } = subject;
  const { settings, instances } = situation;

  const count = instances.length + (target ? 0 : 1);
  if (count > settings.max_instances) {
    return refuse(
      409,
      "cap_reached",
      `The fleet has ${counted(instances.length, "instance")}, and max_instances is ${settings.max_instances}.`,
    );
  }
  const { maxInstances } = instanceLimits(settings, situation.capacity, workMayWait(situation));
  if (count > maxInstances && isAutomatic(subject)) {
    return refuse(
      409,
      "capacity_set",
      `The agent has limited the fleet to ${counted(maxInstances, "instance")} for now.`,
    );
  }

  const added = target
    ? target.instance.dollarsPerHour - hourlyCost(target.instance)
    : (offer?.dollarsPerHour ?? 0);
  const rate = fleetDollarsPerHour(instances) + added;
  const cap = growingCap(situation, (offer?.downloadDollarsPerGb ?? 0) * settings.worker_download_gb);
  if (rate <= cap.dollarsPerHour + EPSILON_DOLLARS && cap.dollarsPerHour > 0) return null;
  return refuse(
    409,
    "cap_reached",
    `The fleet would cost ${dollars(rate)} an hour, and ${describeCap(cap)}.`,
  );
}
