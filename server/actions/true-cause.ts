import type { Instance } from "@/server/db/types";
import { allBooks, capBreach } from "@/server/money/budget";
import { instanceLimits } from "./capacity";
import type { Situation } from "./situation";
import type { ActionRequest } from "./types";

/**
 * Changes the cause `cap` to `surplus` unless the fleet really is over a cap, since a release for a cap overrides
 * approval, holds and waiting work. The agent's maximum counts as a cap only if the operator approved it.
 */
export function withTrueCause(request: ActionRequest, situation: Situation): ActionRequest {
  if (!("cause" in request) || request.cause !== "cap") return request;
  return isOverCap(situation) ? request : { ...request, cause: "surplus" };
}

/** Whether the pool or the fleet would be over a cap even when the destroys that are under way have gone through. */
export function isOverCap(situation: Situation): boolean {
  const { settings, capacity } = situation;
  const staying = (instances: readonly Instance[]): Instance[] =>
    instances.filter(({ state }) => state !== "destroying");
  const overAgreedCeiling =
    capacity?.approved &&
    staying(situation.instances).length > instanceLimits(settings, capacity).maxInstances;
  return (
    overAgreedCeiling ||
    allBooks(situation).some((books) => capBreach({ ...books, instances: staying(books.instances) }) !== null)
  );
}
