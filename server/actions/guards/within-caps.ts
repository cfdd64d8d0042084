import { allBooks, type Books, growingCap, instanceCap, spendingCap } from "@/server/money/budget";
import { fleetDollarsPerHour, hourlyCost } from "@/server/money/costs";
import { instanceLimits, steeringLimit } from "../capacity";
import { type Case, isAutomatic, isGrowth, type Objection, refuse, workMayWait } from "../case";

/** Sums of prices carry rounding noise. */
const EPSILON_DOLLARS = 1e-6;

/**
 * Refuses growth past a cap on instances or spending, whether the fleet's or the pool's own. This applies to the
 * operator too, who can raise the cap.
 */
export function withinCaps(subject: Case): Objection | null {
  if (!isGrowth(subject)) return null;
  const [fleet, own] = allBooks(subject.situation);
  return (
    tooMany(subject, fleet) ??
    tooMany(subject, own) ??
    pastSteering(subject) ??
    tooDear(subject, fleet) ??
    tooDear(subject, own)
  );
}

function tooMany({ target }: Case, books: Books): Objection | null {
  const { instances, settings } = books;
  if (instances.length + (target ? 0 : 1) <= settings.max_instances) return null;
  return refuse(409, "cap_reached", instanceCap(books));
}

function pastSteering(subject: Case): Objection | null {
  const { situation, target } = subject;
  if (!situation.capacity) return null;
  const { maxInstances } = instanceLimits(situation.settings, situation.capacity, workMayWait(situation));
  if (situation.instances.length + (target ? 0 : 1) <= maxInstances || !isAutomatic(subject)) return null;
  return refuse(409, "capacity_set", steeringLimit(situation, situation.capacity, maxInstances));
}

function tooDear({ situation, target, offer }: Case, books: Books): Objection | null {
  const added = target
    ? target.instance.dollarsPerHour - hourlyCost(target.instance)
    : (offer?.dollarsPerHour ?? 0);
  const rate = fleetDollarsPerHour(books.instances) + added;
  const cap = growingCap(books, (offer?.downloadDollarsPerGb ?? 0) * situation.settings.worker_download_gb);
  if (rate <= cap.dollarsPerHour + EPSILON_DOLLARS && cap.dollarsPerHour > 0) return null;
  return refuse(409, "cap_reached", { ...spendingCap(books, cap), addedDollarsPerHour: added });
}
