import { capBreach } from "@/server/money/budget";
import { instanceLimits } from "./capacity";
import type { Situation } from "./situation";
import type { ActionRequest } from "./types";

/**
 * A release for a cap outranks approval, holds and waiting work, so the gate does not take the planner's word for
 * it. To the planner the agent's ceiling is a cap too, but unless the operator agreed to that ceiling it makes a
 * machine surplus and no more (rule 12).
 */
export function withTrueCause(request: ActionRequest, situation: Situation): ActionRequest {
  if (!("cause" in request) || request.cause !== "cap") return request;
  return isOverCap(situation) ? request : { ...request, cause: "surplus" };
}

/** Whether the fleet would be over a cap even when the destroys that are under way have gone through. */
export function isOverCap(situation: Situation): boolean {
  const { settings, capacity } = situation;
  const instances = situation.instances.filter(({ state }) => state !== "destroying");
  const overAgreedCeiling =
    capacity?.approved && instances.length > instanceLimits(settings, capacity).maxInstances;
  return overAgreedCeiling || capBreach({ ...situation, instances }) !== null;
}
