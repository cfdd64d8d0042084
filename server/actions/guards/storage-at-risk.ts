import { isOperator } from "@/server/core/actor";
import { threatenedUrl } from "@/server/workloads/curio/storage";
import { type Case, causeOf, isGrowth, isRelease, type Objection, refuse } from "../case";

/** No rental joins a Curio cluster, or returns to it, while one more failed ping could cost it a storage path. */
export function storageAtRisk(subject: Case): Objection | null {
  const threat = threatenedUrl(subject.situation.demand.reading?.storage);
  if (!threat) {
    const isNeedless = causeOf(subject) === "storage" && isRelease(subject);
    return isNeedless ? refuse(409, "storage_safe", "Curio's storage is no longer at risk.") : null;
  }
  const joins = isGrowth(subject) || subject.request.kind === "undrain";
  if (!joins || isOperator(subject.asker.actor)) return null;
  return refuse(
    409,
    "storage_at_risk",
    `${threat.url} fails Curio's pings and answers Fleetwarden, so no rental joins the cluster until a ping succeeds.`,
  );
}
